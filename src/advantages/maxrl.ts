import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";

/** Divides by the mean, so that a rare success counts for more. It assumes that rewards are not negative. */
export const maxrl = defineEstimator({
  options: z.object({ epsilon }),
  estimate: ({ rewards, mean }, options) =>
    rewards.map((reward) => (mean > options.epsilon ? (reward - mean) / (mean + options.epsilon) : 0)),
});
