import * as z from "zod";
import { ConfigError } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { oneOf, section, validate } from "../../util/validation.js";
import type { Trainer } from "./source.js";

const table = section({
  type: oneOf("reward type", ["match", "math", "judge", "custom"]).default("match"),
  judge_model: z.string().optional(),
  custom_module: z.string().optional(),
  custom_function: z.string().optional(),
});

export const retrain: Trainer = {
  name: "retrain",
  recognises: (source) => isObject(source.get("reward")) || (source.has("model") && source.has("training")),

  rubrics(source) {
    const { type, judge_model, custom_module, custom_function } = validate(table, source.get("reward") ?? {}, "reward");
    if (type === "judge") return { default: { use: "judge", options: judge_model ? { model: judge_model } : {} } };
    if (type !== "custom") return { default: type };
    if (!custom_module) throw new ConfigError('reward.custom_module: is required with type "custom"');
    return { default: { use: `${custom_module}:${custom_function || "score"}`, convention: "retrain" } };
  },
};
