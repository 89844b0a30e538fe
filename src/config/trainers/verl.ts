// verl and siiRL. Later versions of verl keep the same keys under `reward`.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ConfigError } from "../../util/errors.js";
import { isObject, type JsonObject, withoutAbsent } from "../../util/json.js";
import { unknownName } from "../../util/validation.js";
import type { Source, Trainer } from "./source.js";
import { verlRubrics } from "./verl-routes.js";

const FUNCTION = ["reward.custom_reward_function", "custom_reward_function"];
const MODEL = ["reward.reward_model", "reward_model"];
const MANAGER_OPTIONS = ["reward.reward_kwargs", "reward_model.reward_kwargs"];
/** All but `batch`, `dapo` and `gdpo` differ only in how they schedule calls. */
const MANAGERS = ["naive", "batch", "prime", "dapo", "parallel", "remote", "rate_limited", "gdpo"];

export const verl: Trainer = {
  name: "verl",
  recognises: (source) =>
    [...FUNCTION, ...MODEL, "reward.reward_manager", "reward.reward_kwargs"].some((path) => source.has(path)),

  rubrics(source) {
    const model = MODEL.find((path) => source.get(`${path}.enable`) === true);
    const manager = managerOf(source);
    // A file can have both spellings, one of them left empty.
    const section = FUNCTION.find((path) => source.text(`${path}.path`) !== undefined);
    if (model !== undefined && section === undefined) return { default: { "reward-model": modelTerm(source, model) } };
    if (model !== undefined) {
      throw new ConfigError(
        `${model}.enable: versions of verl differ in what a reward model does beside a custom function. ` +
          "Write a rubric with the terms that you mean, such as reward-model or judge",
      );
    }
    const penalty = manager === "dapo" ? overlongTerm(source) : {};
    if (section === undefined) return verlRubrics(penalty);
    const name = source.text(`${section}.name`) ?? "compute_score";
    const term = {
      use: `${locationOf(source.text(`${section}.path`) as string, source.base)}:${name}`,
      convention: manager === "batch" || manager === "gdpo" ? `verl-${manager}` : "verl",
      options: {
        ...source.section(`${section}.reward_kwargs`, ...(manager === "batch" ? MANAGER_OPTIONS : [])),
        ...(manager === "gdpo" && { experiment_name: source.text("trainer.experiment_name") ?? "" }),
      },
    };
    return { default: { [name]: term, ...penalty } };
  },
};

/** verl starts the server itself, so its files have no address. It shows the model the reasoning too. */
function modelTerm(source: Source, path: string): JsonObject {
  const model = source.text(`${path}.model_path`) ?? source.text(`${path}.model.path`);
  if (model === undefined) throw new ConfigError(`${path}.model_path: an enabled reward model needs one`);
  const [server, base_url] = ["rollout.name", "base_url"].map((key) => source.text(`${path}.${key}`));
  return { use: "reward-model", options: withoutAbsent({ model, server, base_url, reasoning_tags: [] }) };
}

function managerOf(source: Source): string {
  const names = ["reward.reward_manager", "reward_model.reward_manager", "reward_manager"].map((path) => {
    const isSection = source.has(`${path}.name`) || isObject(source.get(path));
    return source.text(isSection ? `${path}.name` : path);
  });
  const manager = names.find((name) => name !== undefined && name !== "naive") ?? "naive";
  if (MANAGERS.includes(manager)) return manager;
  throw new ConfigError(unknownName("reward manager", manager, MANAGERS));
}

/** verl reads a relative path from the working folder, where ours are relative to the file. Either is found. */
function locationOf(path: string, base: string): string {
  if (path.startsWith("pkg://")) return path.slice("pkg://".length).replace(/\.py$/, "").replaceAll("/", ".");
  const file = path.replace(/^file:\/\//, "");
  return existsSync(resolve(base, file)) || !existsSync(file) ? resolve(base, file) : resolve(file);
}

function overlongTerm(source: Source): JsonObject {
  const { enable, len, penalty_factor } = source.section(
    ...MANAGER_OPTIONS.map((path) => `${path}.overlong_buffer_cfg`),
    "reward_model.overlong_buffer",
  );
  if (!enable) return {};
  const max_tokens = source.get(...MANAGER_OPTIONS.map((path) => `${path}.max_resp_len`), "data.max_response_length");
  if (max_tokens === undefined || len === undefined) {
    throw new ConfigError(
      "the overlong buffer needs reward_kwargs.max_resp_len and reward_kwargs.overlong_buffer_cfg.len",
    );
  }
  return {
    overlong: { use: "overlong", options: { max_tokens, buffer: len, penalty: penalty_factor ?? 1, clamp: false } },
  };
}
