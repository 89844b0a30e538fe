import type { GroupAssignment } from "./assignment.js";
import type { Batch, Refused } from "./batch.js";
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
interface Tick {
  type: "tick";
  time: number;
}

interface End {
  type: "end";
  closedBy: "input_end" | "shutdown";
  /** Why the source broke off, to be raised once what it gave has come out. */
  error?: unknown;
}

export type Admitted = Batch | Refused | Tick | End;

export type Scoring = Assigned | Scores | Refused | Tick | End;

/** How hard the pool has worked, and what it holds now. */
export interface PoolLoad {
  workers: number;
  busySeconds: number;
  rollouts: number;
  bytes: number;
  restarts: Record<"timeout" | "crashed", number>;
}
