// The flags that stand for configuration keys.
import { dirname, resolve } from "node:path";
import { type Command, CommanderError } from "commander";
import { expand, termName } from "../config/expand.js";
import { readConfigFile } from "../config/file.js";
import { DEFAULT_REWARD, resolveSettings, type Settings } from "../config/settings.js";
import { hydraValue } from "../config/trainers/source.js";
import { isTrainerConfig, isTrainerKey, nativeConfig } from "../config/trainers/translate.js";
import { importOf } from "../model/plan.js";
import { ConfigError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText, valueAt } from "../util/json.js";
import { printConfig, refuseHidden } from "./print-config.js";

export interface RewardFlags {
  reward?: string;
  option?: string[];
  config?: string;
  set?: string[];
  python?: string;
  printConfig?: boolean;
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
    .option("--config <file>", "a YAML, TOML or JSON configuration: rollscore's, or a trainer's own")
    .option("--set <dotted.key=value>", "set any configuration key", repeatable)
    .option("--python <path>", "the interpreter for Python rewards (default: the active environment's)")
    .option("--print-config", "print the configuration in rollscore's own keys, and stop");
}

export async function settingsFrom(flags: RewardFlags, overrides: Override[] = []): Promise<Settings> {
  const assignments = (flags.set ?? []).map((text) => assignment("--set", text));
  const config = await configOf(
    flags,
    assignments.filter(([key]) => isTrainerKey(key)),
  );
  const sets = assignments.filter(([key]) => !isTrainerKey(key));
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

  const python: Override = ["python.executable", flags.python];
  for (const [key, value] of [python, ...overrides, ...sets.map(([key, text]): Override => [key, jsonOrText(text)])]) {
    if (value === undefined) continue;
    setPath(config, key, value);
    Object.assign(config, expand(config, process.cwd()));
  }
  if (flags.config !== undefined) searchBeside(flags.config, config);
  refuseHidden(config);
  const settings = resolveSettings(config);
  if (!flags.printConfig) return settings;
  await printConfig(expand(config, process.cwd()));
  throw new CommanderError(0, "rollscore.printed", "");
}

/** The file, with the trainer's keys among `--set` put in before it is translated. */
async function configOf(flags: RewardFlags, trainerSets: [key: string, value: string][]): Promise<JsonObject> {
  let config = flags.config === undefined ? {} : await readConfigFile(flags.config);
  if (flags.config !== undefined && isTrainerConfig(config))
    config = await readConfigFile(flags.config, { yesAndNo: true });
  // As Hydra's command line has them: +a.b[0].c=True
  for (const [key, text] of trainerSets) {
    setPath(config, key.replace(/^\++/, "").replace(/\[(\d+)\]/g, ".$1"), hydraValue(text));
  }
  return nativeConfig(
    config,
    flags.config === undefined ? process.cwd() : dirname(resolve(flags.config)),
    flags.reward !== undefined,
  );
}

/** Python modules that are named without a path are looked for beside the configuration file too. */
function searchBeside(file: string, config: JsonObject): void {
  const terms = Object.values(config.rubrics ?? {}).flatMap((rubric) => Object.values(rubric ?? {}));
  const path = valueAt(config, ["python", "path"]) ?? [];
  if (!Array.isArray(path) || !terms.some((term) => importOf(String(valueAt(term, ["use"]))))) return;
  setPath(config, "python.path", [...new Set([...path, dirname(resolve(file))])]);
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
    const next = isObject(existing)
      ? { ...existing }
      : Array.isArray(existing)
        ? ([...existing] as unknown as JsonObject)
        : {};
    target[key] = next;
    target = next;
  }
  target[keys.at(-1) as string] = value;
}
