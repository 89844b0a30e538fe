import * as z from "zod";
import { oneOf } from "../util/validation.js";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";
import { moments } from "./statistics.js";

const options = z.object({
  epsilon,
  std: oneOf("deviation", ["sample", "population"])
    .default("sample")
    .describe("Which standard deviation to divide by."),
  // A default would change the hash that stored groups are known by.
  scale: oneOf("scale", ["group", "step"]).optional().describe("Whose deviation that is. Unset, it is the group's."),
});

/** Centres rewards within the group, and divides by the deviation of the group or of its step. */
export const grpo = defineEstimator({
  options,
  estimate({ rewards, mean, std }, given) {
    const deviation = given.scale === "step" ? 1 : divisor(std, rewards.length, given);
    return rewards.map((reward) => (reward - mean) / deviation);
  },
  overStep(given) {
    if (given.scale !== "step") return undefined;
    return (groups) => {
      const rewards = groups.flatMap(({ rewards }) => rewards);
      const { std, flat } = moments(rewards);
      return { mean: 0, deviation: flat ? 1 : divisor(std, rewards.length, given) };
    };
  },
});

function divisor(sampleStd: number, count: number, { std, epsilon }: z.output<typeof options>): number {
  return (std === "sample" ? sampleStd : sampleStd * Math.sqrt((count - 1) / count)) + epsilon;
}
