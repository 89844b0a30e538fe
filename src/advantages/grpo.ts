import * as z from "zod";
import { oneOf } from "../util/validation.js";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";

/** Standardises rewards within the group. */
export const grpo = defineEstimator({
  options: z.object({ epsilon, std: oneOf("deviation", ["sample", "population"]).default("sample") }),
  estimate({ rewards, mean, std }, options) {
    const deviation = options.std === "sample" ? std : std * Math.sqrt((rewards.length - 1) / rewards.length);
    return rewards.map((reward) => (reward - mean) / (deviation + options.epsilon));
  },
});
