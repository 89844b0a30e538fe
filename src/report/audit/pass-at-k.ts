import { sumOf } from "../../util/lists.js";
import type { Groups } from "../shape.js";

interface Outcome {
  decided: number;
  right: number;
  groups: number;
}

/** The chance that at least one of k rollouts is right, by the unbiased estimator. */
export class PassAtK {
  readonly #outcomes = new Map<string, Outcome>();

  add(decided: number, right: number, groups = 1): void {
    const key = `${right}/${decided}`;
    const outcome = this.#outcomes.get(key) ?? { decided, right, groups: 0 };
    outcome.groups += groups;
    this.#outcomes.set(key, outcome);
  }

  merge(other: PassAtK): void {
    for (const { decided, right, groups } of other.#outcomes.values()) this.add(decided, right, groups);
  }

  /** At each power of two and at the largest group's size, over the groups that have that many verdicts. */
  list(): Groups["pass_at_k"] {
    const outcomes = [...this.#outcomes.values()];
    const largest = outcomes.reduce((most, { decided }) => Math.max(most, decided), 0);
    const ks: number[] = [];
    for (let k = 1; k < largest; k *= 2) ks.push(k);
    if (largest > 0) ks.push(largest);
    return ks.map((k) => {
      const large = outcomes.filter(({ decided }) => decided >= k);
      const groups = sumOf(large, (outcome) => outcome.groups);
      return { k, value: sumOf(large, (outcome) => outcome.groups * chance(outcome, k)) / groups, groups };
    });
  }
}

/** 1 − C(wrong, k) / C(decided, k), as a product that cannot overflow. */
function chance({ decided, right }: Outcome, k: number): number {
  let allWrong = 1;
  for (let drawn = 0; drawn < k && allWrong > 0; drawn++) allWrong *= (decided - right - drawn) / (decided - drawn);
  return 1 - allWrong;
}
