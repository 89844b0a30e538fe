import * as z from "zod";
import { defineEstimator, type Members, TOKENS } from "./estimator.js";
import { sum } from "./statistics.js";

/** Centres rewards within the group, and then standardises them over the step's tokens. */
export const reinforceBaseline = defineEstimator({
  options: z.object({ epsilon: z.number().positive().default(1e-8).describe("Added to the variance.") }),
  input: TOKENS,
  outsideBaseline: true,
  estimate: centred,
  overStep:
    ({ epsilon }) =>
    (groups) => {
      const [values, lengths] = [groups.flatMap(centred), groups.flatMap(({ inputs }) => inputs())];
      const byToken = (read: (value: number) => number): number =>
        sum(values.map((value, index) => read(value) * (lengths[index] as number)));
      const tokens = sum(lengths);
      const mean = byToken((value) => value) / Math.max(tokens, 1);
      const variance = byToken((value) => (value - mean) ** 2) / Math.max(tokens - 1, 1);
      return { mean, deviation: Math.sqrt(variance + epsilon) };
    },
});

/** As in verl, a group of one has the baseline 0. */
function centred({ rewards, mean, flat }: Members): number[] {
  return rewards.length === 1 ? rewards : rewards.map((reward) => (flat ? 0 : reward - mean));
}
