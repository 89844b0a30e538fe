import { map, type OperatorFunction } from "rxjs";
import type { Estimator } from "../advantages/estimator.js";
import { moments } from "../advantages/statistics.js";
import type { CollectedGroup, FinishedGroup } from "../core/batch.js";
import type { RubricSpec } from "../core/plan.js";

export interface FinishOptions {
  /** Absent for the estimator `none`. */
  estimator: Estimator | undefined;
  estimatorOptions: Record<string, unknown>;
  rubrics: RubricSpec[];
}

/** Gives each group its advantages. Unscored members stay out of the baseline and get 0. */
export function finish(options: FinishOptions): OperatorFunction<CollectedGroup[], FinishedGroup[]> {
  return map((groups) => groups.map((group) => finishGroup(group, options)));
}

function finishGroup(group: CollectedGroup, { estimator, estimatorOptions, rubrics }: FinishOptions): FinishedGroup {
  const { key, route, closedBy, late, members } = group;
  const scored = members.filter((member) => member.reward !== null);
  const rewards = scored.map((member) => member.reward as number);
  const { mean, std, flat } = moments(rewards);

  let advantages: number[] | undefined;
  if (estimator !== undefined) {
    const inputs = () => scored.map((member) => member.estimatorInput);
    const terms = () =>
      (rubrics[route.rubric] as RubricSpec).terms.map(({ weight }, index) => ({
        weight,
        values: scored.map((member) => member.terms[index]?.value ?? null),
      }));
    const hasSignal = !late && (!flat || estimator.outsideBaseline);
    const estimates = hasSignal
      ? estimator.estimate({ rewards, mean, std, flat, inputs, terms }, estimatorOptions)
      : [];
    let next = 0;
    advantages = members.map((member) => (hasSignal && member.reward !== null ? (estimates[next++] as number) : 0));
  }
  const any = scored.length > 0;
  return { key, route, closedBy, late, members, flat, mean: any ? mean : null, std: any ? std : null, advantages };
}
