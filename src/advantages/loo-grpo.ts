import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";
import { ascending, type Moments, moments } from "./statistics.js";

/** Standardises each reward by the others. Where those are all equal, it is only centred. */
export const looGrpo = defineEstimator({
  options: z.object({ epsilon }),
  estimate({ rewards, mean, std }, options) {
    const [sorted, count] = [ascending(rewards), rewards.length];
    // Subtracting an extreme's share from the variance could leave only rounding, so those two are worked out afresh.
    const withoutExtreme = new Map([
      [sorted[0], moments(sorted.slice(1))],
      [sorted[count - 1], moments(sorted.slice(0, -1))],
    ]);
    const without = (reward: number): Moments => {
      const squares = std ** 2 * (count - 1) - ((reward - mean) ** 2 * count) / (count - 1);
      return { mean: mean - (reward - mean) / (count - 1), std: Math.sqrt(squares / (count - 2)), flat: false };
    };
    return rewards.map((reward) => {
      const others = withoutExtreme.get(reward) ?? without(reward);
      return (reward - others.mean) / (others.flat ? 1 : others.std + options.epsilon);
    });
  },
});
