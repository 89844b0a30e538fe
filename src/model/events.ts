// What travels between the stages of the pipeline. The main thread sees bytes, keys and numbers, never a rollout.

import type { Observable } from "rxjs";
import type { GroupAssignment, Route } from "./assignment.js";
import type { Batch, Lines, Refused } from "./batch.js";
import type { Extent } from "./group.js";
import type { ScoredRollout } from "./scored.js";

export interface Assigned {
  type: "assigned";
  assignment: GroupAssignment;
}

/** Consecutive rollouts of a batch, starting at index `from`. */
export interface Scores {
  type: "scores";
  assignment: GroupAssignment;
  from: number;
  rollouts: ScoredRollout[];
}

/** The input clock, in milliseconds: it runs only while a live source keeps the pipeline waiting. */
export interface Tick {
  type: "tick";
  time: number;
}

export interface End {
  type: "end";
  closedBy: "input_end" | "shutdown";
  /** Why the source broke off, to be raised once what it gave has come out. */
  error?: unknown;
}

export type Admitted = Batch | Refused | Tick | End;

export type Scoring = Assigned | Scores | Refused | Tick | End;

export interface BatchScorer {
  /** Emits the assignment first, then every rollout's scores once, in any order, and completes. */
  run(lines: Lines): Observable<Assigned | Scores>;
}

/** Runs the terms that workers leave to other processes. */
export interface Resuming {
  /** How many rollouts it wants to have waiting. */
  readonly ahead: number;
  noteBatch(partial: number, rollouts: number): void;
  /** What `done` gets is still suspended if a term needs its group. */
  resume(rollout: ScoredRollout, route: Route, arrivedAt: number, done: (rollout: ScoredRollout) => void): void;
  /** Unless the members are a `whole` group, the terms that need one fail. */
  resumeGroup(members: readonly ScoredRollout[], route: Route, extent: Extent): Promise<ScoredRollout[]>;
}

/** How hard the pool has worked, and what it holds now. */
export interface PoolLoad {
  workers: number;
  busySeconds: number;
  rollouts: number;
  bytes: number;
  restarts: Record<"timeout" | "crashed", number>;
}
