import type { PoolLoad } from "../model/events.js";
import type { JudgeEvent, JudgeOutcome } from "../model/judging.js";
import type { RubricSpec } from "../model/plan.js";
import type { Outcome, Timing } from "../model/scored.js";
import { Tally } from "./tally.js";
import { Counts, Histogram } from "./totals.js";

export const DEFAULT_RUN = "default";
export const DISCARDS = ["rejected", "duplicate", "flat", "abandoned"] as const;
export type Discard = (typeof DISCARDS)[number];

const CALL_BUCKETS = [1e-5, 1e-4, 5e-4, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** The calls of the terms that share a name, whatever their run and task. */
export class CallTally {
  readonly waited = new Histogram(CALL_BUCKETS);
  readonly took = new Histogram(CALL_BUCKETS);
  readonly failures = new Counts<Outcome>();

  time({ waited, took }: Timing): void {
    this.waited.observe(Math.max(waited, 0) / 1000);
    this.took.observe(Math.max(took, 0) / 1000);
  }
}

/** The requests that the terms of one name have made of judges. */
export class JudgeTally {
  readonly outcomes = new Counts<JudgeOutcome>();
  readonly tokens = { prompt: 0, completion: 0 };
  readonly took = new Histogram(CALL_BUCKETS);
}

/** What only a server has to show. */
export interface ServerLoad {
  bufferedBytes: number;
  queuedRecords: number;
  unacknowledged: Iterable<[run: string, groups: number]>;
  responses: ReadonlyMap<string, Counts<number>>;
  fallbacks: Counts<string>;
}

/** Everything that a process has counted: a tally for each run, and the totals that must outlast a forgotten run. */
export class Monitor {
  readonly runs = new Map<string, Tally>();
  readonly calls: ReadonlyMap<string, CallTally>;
  readonly judging = new Map<string, JudgeTally>();
  readonly discarded = new Counts<Discard>();
  readonly rubrics: readonly RubricSpec[];
  readonly rewardBuckets: readonly number[];
  readonly pool: () => PoolLoad;
  server: (() => ServerLoad) | undefined;
  readonly #paused = new Set<object>();
  #pausedSince = 0;
  #pausedMs = 0;

  constructor(rubrics: readonly RubricSpec[], rewardBuckets: readonly number[], pool: () => PoolLoad) {
    this.rubrics = rubrics;
    this.rewardBuckets = rewardBuckets;
    this.pool = pool;
    this.calls = new Map(rubrics.flatMap(({ terms }) => terms.map(({ name }) => [name, new CallTally()])));
  }

  tallyOf(run: string): Tally {
    const tally = this.runs.get(run) ?? new Tally(this);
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
