import type { Score } from "../model/output.js";
import type { RowFormat, ScoredRollout } from "../model/scored.js";
import type { PartialScores, Timing } from "../model/term-result.js";
import type { Rubric } from "../rewards/rubric.js";
import type { CallMember } from "./processes/calls.js";
import type { Hosted } from "./processes/runtime.js";
/** A rubric, and the processes that run its terms. */
export interface RubricPlan extends RowFormat {
  rubric: Rubric;
  hosted: (Hosted | undefined)[];
  afterGroup: boolean[];
}

/** A partial row on its way through the terms that run in other processes. It waits for one at a time. */
export class PendingRollout implements CallMember {
  readonly original: ScoredRollout;
  readonly arrivedAt: number;
  readonly plan: RubricPlan;
  readonly scores: PartialScores;
  timings: (Timing | undefined)[] | undefined;
  readonly #onDone: (pending: PendingRollout) => void;
  #awaited = 0;

  constructor(original: ScoredRollout, arrivedAt: number, plan: RubricPlan, onDone = (_: PendingRollout): void => {}) {
    this.original = original;
    this.arrivedAt = arrivedAt;
    this.plan = plan;
    this.scores = original.scoresSoFar();
    this.#onDone = onDone;
  }

  /** Goes on until it has every score that does not need its group. */
  start(): void {
    const { rubric, hosted, afterGroup } = this.plan;
    const index = rubric.next(this.scores, afterGroup);
    if (index === undefined) {
      this.#onDone(this);
      return;
    }
    const { term, processes } = hosted[index] as Hosted;
    this.#awaited = index;
    processes.calls.add(term, this);
    processes.wake();
  }

  settle(score: Score, timing: Timing | undefined): void {
    this.record(this.#awaited, score, timing);
    this.start();
  }

  record(index: number, score: Score, timing: Timing | undefined): void {
    this.plan.rubric.record(index, score, this.scores);
    if (timing === undefined) return;
    this.timings ??= [];
    this.timings[index] = timing;
  }
}
