import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { moments } from "./statistics.js";

/** Standardises rewards over the step, whatever their groups. */
export const stepZscore = defineEstimator({
  options: z.object({ epsilon: z.number().positive().default(1e-6).describe("Added to the variance.") }),
  outsideBaseline: true,
  estimate: ({ rewards }) => rewards,
  overStep:
    ({ epsilon }) =>
    (groups) => {
      const { mean, std } = moments(groups.flatMap(({ rewards }) => rewards));
      return { mean, deviation: Math.sqrt(std ** 2 + epsilon) };
    },
});
