import * as z from "zod";
import { defineEstimator, TOKENS } from "./estimator.js";
import { sum } from "./statistics.js";

/** Each reward less the group's mean weighted by length. */
export const opo = defineEstimator({
  options: z.object({}),
  input: TOKENS,
  estimate({ rewards, mean, inputs }) {
    const lengths = inputs();
    const tokens = sum(lengths);
    const weighted = sum(rewards.map((reward, index) => reward * (lengths[index] as number)));
    const baseline = tokens > 0 ? weighted / tokens : mean;
    return rewards.map((reward) => reward - baseline);
  },
});
