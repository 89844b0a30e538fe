import * as z from "zod";
import { defineEstimator } from "./estimator.js";

/** Each reward less the mean of the others. */
export const rloo = defineEstimator({
  options: z.object({}),
  estimate: ({ rewards, mean }) => rewards.map((reward) => ((reward - mean) * rewards.length) / (rewards.length - 1)),
});
