// Loads users' JavaScript and TypeScript.

import { statSync } from "node:fs";
import { parse } from "node:path";
import { createJiti } from "jiti";
import { modulesAt, PYTHON_MODULE, SCRIPT_MODULE } from "../../config/modules.js";
import { definedRewards, isReward, type Plugin } from "../../rewards/define.js";
import type { Registry } from "../../rewards/registry.js";
import { describeError } from "../../rewards/result.js";
import { ConfigError } from "../../util/errors.js";
import { inPackage } from "../../util/paths.js";
import { unknownName } from "../../util/validation.js";

// The alias lets a plug-in import "rollscore" from anywhere, installed beside it or not.
const jiti = createJiti(import.meta.url, {
  alias: { rollscore: inPackage("dist/index.js") },
  interopDefault: false,
  sourceMaps: true,
});

/** Registers the rewards that a module, or the modules in a folder, define, and the functions and classes they export. */
export async function register(path: string, registry: Registry): Promise<void> {
  if (statSync(path, { throwIfNoEntry: false }) === undefined) throw new ConfigError(`there is no plug-in ${path}`);
  let found = modulesAt(path, PYTHON_MODULE).length;
  for (const file of modulesAt(path, SCRIPT_MODULE)) {
    const before = definedRewards().length;
    const exported = Object.entries(await exportsOf(file));
    for (const reward of new Set([
      ...definedRewards().slice(before),
      ...exported.map(([, value]) => value).filter(isReward),
    ])) {
      registry.add(reward, file);
      found++;
    }
    for (const [name, value] of exported.filter(isUsable)) {
      if (isReward(value)) continue;
      registry.offer(name === "default" ? parse(file).name : name, value, file);
      found++;
    }
  }
  if (found === 0)
    throw new ConfigError(`the plug-in ${path} has no reward: no defineReward({ … }), function or class`);
}

function isUsable(entry: [string, unknown]): entry is [string, Plugin] {
  const [, value] = entry;
  if (typeof value !== "function") return isReward(value);
  return typeof value.prototype?.score === "function" || !/^class\b/.test(Function.prototype.toString.call(value));
}

/** The named export, else the default one, else the only one that can score. */
export async function exportedReward(file: string, name: string | undefined): Promise<Plugin> {
  const usable = Object.entries(await exportsOf(file)).filter(isUsable);
  const chosen = usable.find(([key]) => key === (name ?? "default")) ?? (usable.length === 1 && !name && usable[0]);
  if (chosen) return chosen[1];
  const names = usable.map(([key]) => key);
  if (names.length === 0) throw new ConfigError(`${file} exports no function`);
  if (name !== undefined) throw new ConfigError(`${file}: ${unknownName("export", name, names)}`);
  throw new ConfigError(`${file} exports ${names.join(", ")}; name one, as in ${file}:${names[0]}`);
}

async function exportsOf(file: string): Promise<Record<string, unknown>> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new ConfigError(`there is no file ${file}`);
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
