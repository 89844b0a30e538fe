import type { Estimator } from "../advantages/estimator.js";
import { type Moments, moments } from "../advantages/statistics.js";
import type { Settings } from "../config/settings.js";
import type { CollectedGroup, FinishedGroup } from "../model/group.js";
import type { RubricSpec } from "../model/plan.js";

/** Adds its advantages to a group. Unscored members stay out of the baseline and get 0. */
export function finishGroup(group: CollectedGroup, options: Settings): FinishedGroup {
  const { late, members } = group;
  const rewards: number[] = [];
  for (const { reward } of members) if (reward !== null) rewards.push(reward);
  const spread = moments(rewards);
  const { flat, mean, std } = spread;

  let advantages: number[] | undefined;
  if (options.estimator !== undefined) {
    const hasSignal = !late && (!flat || options.estimator.outsideBaseline);
    const estimates = hasSignal ? estimate(group, rewards, spread, options.estimator, options) : undefined;
    advantages = [];
    let next = 0;
    for (const { reward } of members) advantages.push(reward === null ? 0 : (estimates?.[next++] ?? 0));
  }
  const any = rewards.length > 0;
  return Object.assign(group, { flat, mean: any ? mean : null, std: any ? std : null, advantages });
}

function estimate(
  { members, route }: CollectedGroup,
  rewards: number[],
  { mean, std, flat }: Moments,
  estimator: Estimator,
  { estimatorOptions, plan }: Settings,
): number[] {
  const scored = () => members.filter(({ reward }) => reward !== null);
  const inputs = () => scored().map((member) => member.traits.estimatorInput);
  const terms = () =>
    (plan.rubrics[route.rubric] as RubricSpec).terms.map(({ weight }, index) => ({
      weight,
      values: scored().map((member) => member.terms[index]?.value ?? null),
    }));
  return estimator.estimate({ rewards, mean, std, flat, inputs, terms }, estimatorOptions);
}
