import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";
import { moments } from "./statistics.js";

/** Standardises each term on its own before weighting, so that a term with a wide range cannot drown the others. */
export const gdpo = defineEstimator({
  options: z.object({ epsilon }),
  estimate({ rewards, terms }, options) {
    let advantages = rewards.map(() => 0);
    for (const { weight, values } of terms()) {
      const { mean, std, flat } = moments(values.filter((value) => value !== null));
      if (flat) continue;
      const scale = weight / (std + options.epsilon);
      advantages = advantages.map((total, index) => total + scale * ((values[index] ?? mean) - mean));
    }
    return advantages;
  },
});
