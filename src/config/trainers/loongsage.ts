import { readFileSync } from "node:fs";
import { ConfigError } from "../../core/errors.js";
import { hashValue } from "../../core/hash.js";
import type { JsonObject } from "../../core/json.js";
import { unlessGone } from "../../workers/children.js";
import { modulesAt, PYTHON_MODULE } from "../../workers/modules.js";
import type { Source, Trainer } from "./source.js";

const DEFAULTS = "data_source.reward";
const BUILT_INS: Record<string, string> = {
  gsm8k: "gsm8k",
  boxed_math: "math",
  r2e_gym: "r2e-gym",
  "exact-match": "exact-match",
};
/** Ours compares numbers exactly, which LoongSage's default tolerance is there to approximate. */
const DEFAULT_TOLERANCE = 1e-6;

export const loongsage: Trainer = {
  name: "LoongSage",
  recognises: (source) => source.has(DEFAULTS) || source.has("data_sources"),

  /** Where data sources differ, a rollout's task chooses one: by its `name`, or by its index. */
  rubrics(source, plugins) {
    const code = plugins
      .flatMap((path) => modulesAt(path, PYTHON_MODULE))
      .map((file) => unlessGone(() => readFileSync(file, "utf8")));
    const isUsers = (name: string): boolean =>
      [...code.join().matchAll(/register_reward\(\s*(?:name\s*=\s*)?["']([^"']+)/g)].some((match) => match[1] === name);
    const termOf = (...sections: string[]): JsonObject => term(source.section(...sections), isUsers);

    const indexes: string[] = [];
    while (source.has(`data_sources.${indexes.length}`)) indexes.push(`${indexes.length}`);
    const terms = indexes.map((index) => termOf(`data_sources.${index}.reward`, DEFAULTS));
    if (new Set(terms.map(hashValue)).size <= 1) return { default: terms[0] ?? termOf(DEFAULTS) };
    const byTask = indexes.flatMap((index, at) => namesOf(source, index).map((task) => [task, terms[at]]));
    return { ...Object.fromEntries(byTask), ...(source.text(`${DEFAULTS}.name`) && { default: termOf(DEFAULTS) }) };
  },
};

function namesOf(source: Source, index: string): string[] {
  const name = source.text(`data_sources.${index}.name`);
  return name === undefined ? [index] : [index, name];
}

function term({ name, ...options }: JsonObject, isUsers: (name: string) => boolean): JsonObject {
  if (name === undefined || name === null || name === "") return { use: "unscored" };
  if (typeof name !== "string") throw new ConfigError("reward.name: expected text");
  const builtIn = Object.hasOwn(BUILT_INS, name) && !isUsers(name) ? BUILT_INS[name] : undefined;
  if (builtIn === undefined) return { use: name, options };
  const { group_rm, tolerance, ...rest } = options;
  const isLoose = typeof tolerance === "number" && tolerance > DEFAULT_TOLERANCE;
  return { use: builtIn, options: { ...rest, ...(group_rm ? { group_rm } : {}), ...(isLoose ? { tolerance } : {}) } };
}
