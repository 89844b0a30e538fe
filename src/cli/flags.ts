// The flags that stand for configuration keys.
import type { Command } from "commander";
import { expand, termName } from "../config/expand.js";
import { readConfigFile } from "../config/file.js";
import { DEFAULT_REWARD, resolveSettings, type Settings } from "../config/settings.js";
import { ConfigError } from "../core/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText } from "../core/json.js";

export interface RewardFlags {
  reward?: string;
  option?: string[];
  config?: string;
  set?: string[];
}

/** A value for a configuration key, which wins over the file but not over `--set`. */
export type Override = [key: string, value: Json | undefined];

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withRewardFlags(command: Command): Command {
  return command
    .option("--reward <name>", `a registered reward, or FILE[:EXPORT] for your own (default: ${DEFAULT_REWARD})`)
    .option("--option <key=value>", "an option of that reward, as JSON or else text", repeatable)
    .option("--config <file>", "a YAML, TOML or JSON configuration")
    .option("--set <dotted.key=value>", "set any configuration key", repeatable);
}

export async function settingsFrom(flags: RewardFlags, overrides: Override[] = []): Promise<Settings> {
  const config = flags.config === undefined ? {} : await readConfigFile(flags.config);
  const sets = (flags.set ?? []).map((text) => assignment("--set", text));
  const options = (flags.option ?? []).map((text) => assignment("--option", text));

  // `--set rubrics.default=match` states a rubric, while `--set rubrics.default.math.weight=2` changes the default one.
  const changesDefault = sets.some(([key]) => key.startsWith(`rubrics.default.${DEFAULT_REWARD}.`));
  const hasRubrics = config.rubrics !== undefined || (!changesDefault && sets.some(([key]) => /^rubrics\b/.test(key)));
  if (flags.reward !== undefined || !hasRubrics) {
    const use = flags.reward ?? DEFAULT_REWARD;
    const term: JsonObject = { use, options: {} };
    for (const [key, value] of options) setPath(term, `options.${key}`, jsonOrText(value));
    config.rubrics = { default: { [termName(use)]: term } };
  } else if (options.length > 0) {
    throw new ConfigError("--option belongs to --reward; for a rubric, use --set rubrics.TASK.TERM.options.KEY=VALUE");
  }

  for (const [key, value] of [...overrides, ...sets.map(([key, text]): Override => [key, jsonOrText(text)])]) {
    if (value === undefined) continue;
    setPath(config, key, value);
    Object.assign(config, expand(config, process.cwd()));
  }
  return resolveSettings(config);
}

export function mapOverrides(map: string[] = []): Override[] {
  return map.map((text) => assignment("--map", text)).map(([field, path]) => [`input.map.${field}`, path]);
}

export function assignment(flag: string, text: string): [key: string, value: string] {
  const at = text.indexOf("=");
  if (at < 1) throw new ConfigError(`${flag} takes KEY=VALUE, not "${text}"`);
  return [text.slice(0, at), text.slice(at + 1)];
}

export function setPath(root: JsonObject, path: string, value: Json): void {
  const keys = path.split(".");
  if (keys.some((key) => key === "" || key === "__proto__")) throw new ConfigError(`"${path}" is not a usable key`);
  let target = root;
  for (const key of keys.slice(0, -1)) {
    const existing = Object.hasOwn(target, key) ? target[key] : undefined;
    // A copy, since a YAML anchor may share the object with other keys.
    const next = isObject(existing) ? { ...existing } : {};
    target[key] = next;
    target = next;
  }
  target[keys.at(-1) as string] = value;
}
