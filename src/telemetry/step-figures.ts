// The figures of one training step.

import type { ScoredRollout } from "../model/scored.js";
import { type TermResult, verdictOf } from "../model/term-result.js";
import type { Scalar } from "./event-file.js";
import { Counts } from "./totals.js";

/** What is known of a group whose rollouts may come in several parts. */
export interface Spread {
  scored: number;
  first: number;
  flat: boolean;
}

/** Means, by the name of their figure. */
class Means {
  readonly sums = new Counts<string>();
  readonly counts = new Counts<string>();

  add(name: string, sum: number, count = 1): void {
    this.sums.add(name, sum);
    this.counts.add(name, count);
  }

  scalars(suffix: string): Scalar[] {
    const means = [...this.counts].map(([name, count]): Scalar => [name + suffix, this.sums.get(name) / count]);
    return [...means, [`rollouts${suffix}`, this.counts.get("unscored")]];
  }
}

export class StepFigures {
  readonly #tasks = new Map<string, Means>();

  /** `terms` are the tags of the rubric's terms. Without `spread`, the rollouts count toward no group. */
  add(task: string, rollouts: ScoredRollout[], terms: string[], spread: Spread | undefined): void {
    const means = this.#tasks.get(task) ?? new Means();
    this.#tasks.set(task, means);
    for (const { reward, terms: results } of rollouts) {
      const verdict = verdictOf(results[0]);
      means.add("unscored", Number(reward === null));
      if (verdict !== null) means.add("accuracy", Number(verdict));
      for (const [index, tag] of terms.entries()) {
        const { outcome, value } = results[index] as TermResult;
        if (outcome === "correct" || outcome === "incorrect" || outcome === "shaped") means.add(tag, value ?? 0);
      }
      if (reward === null) continue;
      means.add("reward", reward);
      if (spread !== undefined) addToGroup(spread, reward, means);
    }
  }

  /** Each figure over all tasks, and then for each task that has a name. */
  scalars(): Scalar[] {
    const all = new Means();
    for (const { sums, counts } of this.#tasks.values()) {
      for (const [name, count] of counts) all.add(name, sums.get(name), count);
    }
    const named = [...this.#tasks].filter(([task]) => task !== "default" || this.#tasks.size > 1);
    return [...all.scalars(""), ...named.flatMap(([task, means]) => means.scalars(`/${task}`))];
  }
}

/** A group counts once it has two rewards, and as flat until one differs. */
function addToGroup(spread: Spread, reward: number, means: Means): void {
  if (spread.scored++ === 0) spread.first = reward;
  if (spread.scored === 2) means.add("flat", 1);
  if (!spread.flat || reward === spread.first) return;
  spread.flat = false;
  means.add("flat", -1, 0);
}
