import * as z from "zod";
import { groupBy } from "../util/lists.js";
import { oneOf } from "../util/validation.js";
import { defineEstimator, type Members } from "./estimator.js";
import { moments } from "./statistics.js";

/** Centres each attempt's reward in the group, and each turn's return among the turns that began in the same state. */
export const gigpo = defineEstimator({
  options: z.object({
    gamma: z.number().min(0).max(1).default(0.95).describe("The discount from one turn to the next."),
    turn_weight: z.number().min(0).default(1).describe("The weight of each turn's own part."),
    count: oneOf("count", ["trajectories", "rows"])
      .default("trajectories")
      .describe("What the group's mean is taken over."),
  }),
  outsideBaseline: true,
  estimate({ rewards, turns }, { count }) {
    const counted = count === "rows" ? turns().flatMap((rows, at) => rows.map(() => rewards[at] as number)) : rewards;
    const { mean, flat } = moments(counted);
    // As in GiGPO, a group of one has the baseline 0.
    return counted.length === 1 ? rewards : rewards.map((reward) => (flat ? 0 : reward - mean));
  },
  byTurn(members, { gamma, turn_weight }) {
    const attempts = withReturns(members, gamma);
    const byState = groupBy(attempts.flat(), ({ state }) => state);
    const baselines = new Map([...byState].map(([state, alike]) => [state, moments(alike.map(({ value }) => value))]));
    baselines.delete(undefined);
    return attempts.map((turns) =>
      turns.map(({ state, value }) => {
        const baseline = baselines.get(state);
        return baseline === undefined || baseline.flat ? 0 : turn_weight * (value - baseline.mean);
      }),
    );
  },
});

/** Where no turn of the group has a reward of its own, an attempt's last turn has the attempt's. */
function withReturns({ rewards, turns }: Members, gamma: number): { state: string | undefined; value: number }[][] {
  const attempts = turns();
  const isSparse = attempts.every((rows) => rows.every(({ reward }) => reward === undefined));
  return attempts.map((rows, at) => {
    let value = 0;
    const backwards = rows.toReversed().map(({ reward = 0, state }, fromEnd) => {
      value = gamma * value + (isSparse && fromEnd === 0 ? (rewards[at] as number) : reward);
      return { state, value };
    });
    return backwards.reverse();
  });
}
