// Loads users' JavaScript and TypeScript.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";
import { ConfigError } from "../core/errors.js";
import { unknownName } from "../core/validation.js";
import { isReward, type Reward, type RewardFunction } from "../rewards/define.js";
import type { Registry } from "../rewards/registry.js";
import { describeError } from "../rewards/result.js";
import { guardThread } from "./contain.js";

export { contain } from "./contain.js";
export { logged } from "./host.js";

guardThread();

// The alias lets a plug-in import "rollscore" from anywhere, installed beside it or not.
const jiti = createJiti(import.meta.url, {
  alias: { rollscore: fileURLToPath(new URL("../index.js", import.meta.url)) },
  interopDefault: false,
  sourceMaps: true,
});

/** Registers every `defineReward` that a module, or the modules in a folder, export. */
export async function register(path: string, registry: Registry): Promise<void> {
  let found = 0;
  for (const file of modulesAt(path)) {
    for (const reward of Object.values(await exportsOf(file)).filter(isReward)) {
      registry.add(reward, file);
      found++;
    }
  }
  if (found === 0) throw new ConfigError(`the plug-in ${path} exports no defineReward({ … })`);
}

/** The named export, else the default one, else the only one that can score. */
export async function exportedReward(file: string, name: string | undefined): Promise<Reward | RewardFunction> {
  const usable = Object.entries(await exportsOf(file)).filter(
    (entry): entry is [string, Reward | RewardFunction] => typeof entry[1] === "function" || isReward(entry[1]),
  );
  const chosen = usable.find(([key]) => key === (name ?? "default")) ?? (usable.length === 1 && !name && usable[0]);
  if (chosen) return chosen[1];
  const names = usable.map(([key]) => key);
  if (names.length === 0) throw new ConfigError(`${file} exports no function`);
  if (name !== undefined) throw new ConfigError(`${file}: ${unknownName("export", name, names)}`);
  throw new ConfigError(`${file} exports ${names.join(", ")}; name one, as in ${file}:${names[0]}`);
}

function modulesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const isModule = (name: string): boolean => /^[^._].*\.[cm]?[jt]s$/.test(name) && !/\.(d|test|spec)\./.test(name);
  return readdirSync(path)
    .filter(isModule)
    .sort()
    .map((name) => join(path, name));
}

async function exportsOf(file: string): Promise<Record<string, unknown>> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new ConfigError(`there is no file ${file}`);
  if (file.endsWith(".py")) throw new ConfigError(`${file}: only JavaScript and TypeScript rewards can be loaded`);
  try {
    const loaded = await jiti.import<Record<string, unknown>>(file);
    if (typeof loaded === "function") return Object.assign({ default: loaded }, loaded);
    // CommonJS exports may arrive only as the members of `default`.
    const { default: main, "module.exports": _, ...named } = loaded;
    if (typeof main === "object" && !isReward(main)) return { ...main, ...named };
    return main === undefined ? named : { default: main, ...named };
  } catch (error) {
    throw new ConfigError(`${file} failed to load: ${describeError(error)}`);
  }
}
