import type { JudgeEvent } from "../model/judging.js";
import type { RubricSpec } from "../model/plan.js";
import { CallTally, JudgeTally } from "./call-tally.js";
import type { Discard, Observer } from "./tally.js";
import { Tally } from "./tally.js";
import { Counts } from "./totals.js";

export const DEFAULT_RUN = "default";

/** Everything that a process has counted: a tally for each run, and the totals that must outlast a forgotten run. */
export class Monitor {
  readonly runs = new Map<string, Tally>();
  readonly calls: ReadonlyMap<string, CallTally>;
  readonly judging = new Map<string, JudgeTally>();
  readonly discarded = new Counts<Discard>();
  readonly observers: Observer[] = [];
  /** Rollouts, by what `--record` did with them. */
  readonly recorded = { saved: 0, left_out: 0 };
  /** How many sandboxes each term that runs in them shares. */
  readonly sandboxes = new Map<string, number>();
  readonly rubrics: readonly RubricSpec[];
  readonly rewardBuckets: readonly number[];
  readonly #paused = new Set<object>();
  #pausedSince = 0;
  #pausedMs = 0;

  constructor(rubrics: readonly RubricSpec[], rewardBuckets: readonly number[]) {
    this.rubrics = rubrics;
    this.rewardBuckets = rewardBuckets;
    this.calls = new Map(rubrics.flatMap(({ terms }) => terms.map(({ name }) => [name, new CallTally()])));
    this.tallyOf(DEFAULT_RUN);
  }

  tallyOf(run: string): Tally {
    const tally = this.runs.get(run) ?? new Tally(this, run);
    this.runs.set(run, tally);
    return tally;
  }

  addJudging({ term, outcome, usage }: JudgeEvent): void {
    const name = this.calls.has(term) ? term : "other";
    const judging = this.judging.get(name) ?? new JudgeTally();
    this.judging.set(name, judging);
    judging.outcomes.add(outcome);
    if (usage === undefined) return;
    judging.tokens.prompt += usage.prompt;
    judging.tokens.completion += usage.completion;
    judging.took.observe(usage.seconds);
  }

  /** The time for which any input was made to wait. */
  get pausedSeconds(): number {
    return (this.#pausedMs + (this.#paused.size > 0 ? performance.now() - this.#pausedSince : 0)) / 1000;
  }

  setPaused(input: object, paused: boolean): void {
    if (paused && this.#paused.size === 0) this.#pausedSince = performance.now();
    if (paused) this.#paused.add(input);
    else if (this.#paused.delete(input) && this.#paused.size === 0) {
      this.#pausedMs += performance.now() - this.#pausedSince;
    }
  }
}
