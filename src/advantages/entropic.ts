import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { sum } from "./statistics.js";

/** A softmax over rewards, as sharp as it can be while staying within `target_kl` of uniform. */
export const entropic = defineEstimator({
  options: z.object({
    target_kl: z
      .number()
      .positive()
      .default(0.2)
      .describe("The largest KL divergence of the weights from uniform ones."),
    beta_max: z.number().positive().default(50).describe("The largest beta that is tried."),
    beta_search_steps: z.int().min(1).max(100).default(24).describe("How many times the range of beta is halved."),
    beta: z.number().positive().optional().describe("A fixed beta, in the place of the search."),
  }),
  estimate({ rewards }, { target_kl, beta_max, beta_search_steps, beta }) {
    const withinTarget = (candidate: number): boolean => divergence(softmax(rewards, candidate)) <= target_kl;
    const sharpness = beta ?? largestWhere(withinTarget, beta_max, beta_search_steps);
    return softmax(rewards, sharpness).map((share) => rewards.length * share - 1);
  },
});

function largestWhere(holds: (value: number) => boolean, most: number, steps: number): number {
  if (holds(most)) return most;
  let [low, high] = [0, most];
  for (let step = 0; step < steps; step++) {
    const middle = (low + high) / 2;
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

function softmax(rewards: number[], beta: number): number[] {
  const best = rewards.reduce((a, b) => Math.max(a, b));
  const weights = rewards.map((reward) => Math.exp(beta * (reward - best)));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** KL divergence from the uniform distribution. */
function divergence(shares: number[]): number {
  return sum(shares.map((share) => (share > 0 ? share * Math.log(share * shares.length) : 0)));
}
