import * as z from "zod";
import { defineEstimator } from "./estimator.js";

/** Centres rewards without scaling them, so that nearly flat groups are not amplified. */
export const drGrpo = defineEstimator({
  options: z.object({}),
  estimate: ({ rewards, mean }) => rewards.map((reward) => reward - mean),
});
