import type { Score } from "../../model/output.js";
import type { TermResult, Timing } from "../../model/term-result.js";
import { now } from "../../util/time.js";

/** Times the calls for one rollout. */
export class Stopwatch {
  readonly #arrivedAt: number;
  readonly #timings: Timing[] = [];

  constructor(arrivedAt: number) {
    this.#arrivedAt = arrivedAt;
  }

  start(term: number): void {
    this.#timings[term] = { waited: now() - this.#arrivedAt, took: 0 };
  }

  stopAfter(term: number, score: Score | Promise<Score>): Score | Promise<Score> {
    if (score instanceof Promise) return score.then((settled) => this.stopAfter(term, settled));
    const timing = this.#timings[term] as Timing;
    timing.took = now() - this.#arrivedAt - timing.waited;
    return score;
  }

  note(terms: TermResult[]): void {
    for (const [index, term] of terms.entries()) term.timing = this.#timings[index];
  }
}
