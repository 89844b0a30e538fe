import type { JudgeOutcome } from "../model/judging.js";
import type { Outcome, Timing } from "../model/term-result.js";
import { Counts, Histogram } from "./totals.js";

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
