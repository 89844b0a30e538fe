import { readFileSync } from "node:fs";
import { ConfigError, unlessFails } from "../../util/errors.js";
import { hashValue } from "../../util/hash.js";
import type { Json, JsonObject } from "../../util/json.js";
import { modulesAt, PYTHON_MODULE } from "../modules.js";
import type { Source, Trainer } from "./source.js";

const SHARED = "data_source";
const DEFAULTS = `${SHARED}.reward`;
const MAX_TOKENS = "max_response_len_per_trajectory";
const BUILT_INS: Record<string, string> = {
  gsm8k: "gsm8k",
  boxed_math: "math",
  dapo_math: "verl-dapo",
  bcp: "bcp",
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
    const registered = registeredIn(plugins);
    const rubricOf = (...sections: string[]): JsonObject => {
      const own = term(source.section(...sections.map((path) => `${path}.reward`)), registered);
      const limit = () => source.get(...sections.map((path) => `${path}.${MAX_TOKENS}`));
      if (own.use === BUILT_INS.dapo_math) return dapoRubric(own.options as JsonObject, limit);
      // Its agents edit a work tree, and leave no patch in the completion.
      if (own.use === BUILT_INS.r2e_gym)
        return { ...own, options: { changes: "work_tree", ...(own.options as JsonObject) } };
      // LoongSage passes the limit to a user's class as `max_tokens`.
      const max_tokens = registered.has(String(own.use)) ? limit() : undefined;
      return max_tokens === undefined ? own : { ...own, options: { max_tokens, ...(own.options as JsonObject) } };
    };

    const indexes: string[] = [];
    while (source.has(`data_sources.${indexes.length}`)) indexes.push(`${indexes.length}`);
    const rubrics = indexes.map((index) => rubricOf(`data_sources.${index}`, SHARED));
    if (new Set(rubrics.map(hashValue)).size <= 1) return { default: rubrics[0] ?? rubricOf(SHARED) };
    const byTask = indexes.flatMap((index, at) => namesOf(source, index).map((task) => [task, rubrics[at]]));
    return { ...Object.fromEntries(byTask), ...(source.text(`${DEFAULTS}.name`) && { default: rubricOf(SHARED) }) };
  },
};

/** The names that the user's own classes take, which win over the built-ins'. */
function registeredIn(plugins: string[]): Set<string> {
  const code = plugins
    .flatMap((path) => modulesAt(path, PYTHON_MODULE))
    .map((file) => unlessFails(() => readFileSync(file, "utf8")));
  const calls = code.join().matchAll(/register_reward\(\s*(?:name\s*=\s*)?["']([^"']+)/g);
  return new Set([...calls].map(([, name = ""]) => name));
}

function namesOf(source: Source, index: string): string[] {
  const name = source.text(`data_sources.${index}.name`);
  return name === undefined ? [index] : [index, name];
}

function term({ name, ...options }: JsonObject, registered: Set<string>): JsonObject {
  if (name === undefined || name === null || name === "") return { use: "unscored" };
  if (typeof name !== "string") throw new ConfigError("reward.name: expected text");
  const builtIn = Object.hasOwn(BUILT_INS, name) && !registered.has(name) ? BUILT_INS[name] : undefined;
  if (builtIn === undefined) return { use: name, options };
  const { group_rm, tolerance, ...rest } = options;
  const isLoose = typeof tolerance === "number" && tolerance > DEFAULT_TOLERANCE;
  return { use: builtIn, options: { ...rest, ...(group_rm ? { group_rm } : {}), ...(isLoose ? { tolerance } : {}) } };
}

function dapoRubric(
  { overlong_penalty_length: length, ...options }: JsonObject,
  limit: () => Json | undefined,
): JsonObject {
  const accuracy = { use: "verl-dapo", options: { eos_token: "<|im_end|>", last_message: true, ...options } };
  if (typeof (length ?? 0) !== "number") throw new ConfigError("reward.overlong_penalty_length: expected a number");
  if (typeof length !== "number" || length <= 0) return { accuracy };
  const max_tokens = limit();
  if (typeof max_tokens !== "number") throw new ConfigError(`overlong_penalty_length needs a number in ${MAX_TOKENS}`);
  // A length beyond the limit starts the penalty at the first token, and keeps its slope.
  const buffer = Math.min(length, max_tokens);
  return {
    accuracy,
    overlong: { use: "overlong", options: { max_tokens, buffer, penalty: buffer / length, clamp: false } },
  };
}
