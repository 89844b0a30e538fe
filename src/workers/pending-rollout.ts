import type { Score } from "../model/rollout.js";
import type { ScoredRollout, Timing } from "../model/scored.js";
import type { CallMember } from "./processes/calls.js";
import type { Hosted } from "./processes/runtime.js";
import { draftScores, type PartialScores, type RowFormat } from "./results.js";

/** A rubric, and where its terms run. */
export interface RubricPlan extends RowFormat {
  hosted: (Hosted | undefined)[];
  /** The terms that need the whole group, or depend on one that does. */
  late: boolean[];
}

/** A rollout on its way through the terms that run in other processes. It waits for one at a time. */
export class PendingRollout implements CallMember {
  readonly original: ScoredRollout;
  readonly arrivedAt: number;
  readonly plan: RubricPlan;
  timings: (Timing | undefined)[] | undefined;
  readonly #onDone: (pending: PendingRollout) => void;
  #scores: PartialScores | undefined;
  /** How far along its rubric's order it is. */
  #at = 0;

  constructor(original: ScoredRollout, arrivedAt: number, plan: RubricPlan, onDone = (_: PendingRollout): void => {}) {
    this.original = original;
    this.arrivedAt = arrivedAt;
    this.plan = plan;
    this.#onDone = onDone;
  }

  /** Read as late as can be, since the garbage collector must copy all that thousands of waiting rollouts hold. */
  get scores(): PartialScores {
    this.#scores ??= draftScores(this.original);
    return this.#scores;
  }

  /** Goes on until it has every score that does not need its group. */
  start(): void {
    const { rubric, hosted, late } = this.plan;
    for (; this.#at < rubric.order.length; this.#at++) {
      const index = rubric.order[this.#at] as number;
      // The first term has no condition, and has a score already only if the draft was stored.
      const isDue = this.#at === 0 && hosted[index] !== undefined && this.original.terms[index]?.outcome === "skipped";
      if (late[index] || (!isDue && this.fillIn(index))) continue;
      const { term, processes } = hosted[index] as Hosted;
      processes.calls.add(term, this);
      processes.wake();
      return;
    }
    this.#onDone(this);
  }

  settle(score: Score, timing: Timing | undefined): void {
    this.record(this.plan.rubric.order[this.#at++] as number, score, timing);
    this.start();
  }

  /** Settles a term that needs no call, because its condition is unmet or a worker has run it. Tells if it was one. */
  fillIn(index: number): boolean {
    const { scores } = this;
    const known = this.plan.rubric.unmet(index, scores) ?? scores[index];
    if (known) this.record(index, known, undefined);
    return Boolean(known);
  }

  record(index: number, score: Score, timing: Timing | undefined): void {
    this.plan.rubric.record(index, score, this.scores);
    if (timing === undefined) return;
    this.timings ??= [];
    this.timings[index] = timing;
  }
}
