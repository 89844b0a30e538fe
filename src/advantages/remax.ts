import * as z from "zod";
import { defineEstimator } from "./estimator.js";

/** Each reward less that of a greedy rollout, which the trainer supplies. */
export const remax = defineEstimator({
  options: z.object({}),
  input: "metadata.baseline",
  outsideBaseline: true,
  estimate({ rewards, inputs }) {
    const baselines = inputs();
    return rewards.map((reward, index) => reward - (baselines[index] as number));
  },
});
