import type { ScoredRollout, Timing } from "../core/batch.js";
import type { Score } from "../core/records.js";
import { type DraftScores, draftScores, type Layout } from "../workers/results.js";
import type { Request } from "./calls.js";
import type { Hosted } from "./runtime.js";

/** A rubric, and where its terms run. */
export interface Course extends Layout {
  hosted: (Hosted | undefined)[];
  /** The terms that need the whole group, or depend on one that does. */
  late: boolean[];
}

/** A rollout on its way through the terms that run in other processes. It waits for one at a time. */
export class Suspension implements Request {
  readonly original: ScoredRollout;
  readonly arrivedAt: number;
  readonly course: Course;
  timings: (Timing | undefined)[] | undefined;
  readonly #onDone: (suspension: Suspension) => void;
  #scores: DraftScores | undefined;
  /** How far along its rubric's order it is. */
  #at = 0;

  constructor(original: ScoredRollout, arrivedAt: number, course: Course, onDone = (_: Suspension): void => {}) {
    this.original = original;
    this.arrivedAt = arrivedAt;
    this.course = course;
    this.#onDone = onDone;
  }

  /** Read as late as can be, since the garbage collector must copy all that thousands of waiting rollouts hold. */
  get scores(): DraftScores {
    this.#scores ??= draftScores(this.original);
    return this.#scores;
  }

  /** Goes on until it has every score that does not need its group. */
  start(): void {
    const { rubric, hosted, late } = this.course;
    for (; this.#at < rubric.order.length; this.#at++) {
      const index = rubric.order[this.#at] as number;
      // The first term has no condition, and has a score already only if the draft was stored.
      const isDue = this.#at === 0 && hosted[index] !== undefined && this.original.terms[index]?.outcome === "skipped";
      if (late[index] || (!isDue && this.fillIn(index))) continue;
      const { term, crew } = hosted[index] as Hosted;
      crew.calls.add(term, this);
      crew.wake();
      return;
    }
    this.#onDone(this);
  }

  settle(score: Score, timing: Timing | undefined): void {
    this.record(this.course.rubric.order[this.#at++] as number, score, timing);
    this.start();
  }

  /** Settles a term that needs no call, because its condition is unmet or a worker has run it. Tells if it was one. */
  fillIn(index: number): boolean {
    const { scores } = this;
    const known = this.course.rubric.unmet(index, scores) ?? scores[index];
    if (known) this.record(index, known, undefined);
    return Boolean(known);
  }

  record(index: number, score: Score, timing: Timing | undefined): void {
    this.course.rubric.record(index, score, this.scores);
    if (timing === undefined) return;
    this.timings ??= [];
    this.timings[index] = timing;
  }
}
