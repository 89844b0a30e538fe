import type { Subscriber } from "rxjs";
import type { GroupAssignment } from "../../model/assignment.js";
import type { Lines } from "../../model/batch.js";
import type { Assigned, Scores } from "../../model/events.js";
import type { Failed } from "../../model/output.js";
import type { ScoredRollout } from "../../model/scored.js";
import { messageOf } from "../../util/errors.js";
import { now } from "../../util/time.js";
import { GroupAssigner } from "../parsing/group-assigner.js";
import type { BatchPart } from "./protocol.js";

/** A batch inside the pool. Its rollouts may be shared out over several jobs. */
export class BatchInFlight {
  readonly id: number;
  readonly lines: Lines;
  readonly arrivedAt: number;
  readonly subscriber: Subscriber<Assigned | Scores>;
  assignment: GroupAssignment | undefined;
  readonly assigned: Promise<void>;
  #onAssigned = (): void => {};
  #unscored = 0;

  constructor(id: number, lines: Lines, subscriber: Subscriber<Assigned | Scores>) {
    this.id = id;
    this.lines = lines;
    this.arrivedAt = lines.arrivedAt ?? now();
    this.subscriber = subscriber;
    this.assigned = new Promise((resolve) => {
      this.#onAssigned = resolve;
    });
    // Nothing may wait for the assignment of a batch that was given up.
    subscriber.add(() => this.#onAssigned());
  }

  /** The rollouts that are still to be scored, as far as is known. */
  get unscored(): number {
    if (this.assignment !== undefined) return this.#unscored;
    return this.lines.requests?.pieces.reduce((sum, { count }) => sum + count, 0) ?? 0;
  }

  assign(assignment: GroupAssignment): void {
    if (this.assignment !== undefined) return;
    this.assignment = assignment;
    this.#unscored = assignment.count;
    this.#onAssigned();
    this.subscriber.next({ type: "assigned", assignment });
    if (this.#unscored === 0) this.subscriber.complete();
  }

  /** One request that no worker survives reading must not end a server, so a batch of them is rejected instead. */
  fail(error: unknown): void {
    if (this.assignment !== undefined || this.lines.requests === undefined) {
      this.subscriber.error(error);
      return;
    }
    const assigner = new GroupAssigner(() => 0);
    assigner.records = { lines: [], idempotencyKeys: [], fingerprints: [] };
    const rejection = { file: this.lines.file, reason: messageOf(error), text: "", code: "unread" } as const;
    for (let line = 0; line < this.unscored; line++) assigner.rejections.push({ ...rejection, line });
    this.assign(assigner.assignment([], this.arrivedAt));
  }

  deliver(from: number, rollouts: ScoredRollout[]): void {
    if (this.assignment === undefined || rollouts.length === 0) return;
    this.#unscored -= rollouts.length;
    this.subscriber.next({ type: "scores", assignment: this.assignment, from, rollouts });
    if (this.#unscored === 0) this.subscriber.complete();
  }
}

/** Consecutive rollouts of a batch, for one worker. */
export interface Job {
  batch: BatchInFlight;
  from: number;
  /** Unknown for a batch's first job, which takes all that parsing finds. */
  to: number | undefined;
  /** The terms of its first rollout that have hung or crashed a worker. */
  faults: ReadonlyMap<number, Failed>;
  /** How often a worker was lost at its first rollout, outside any call. */
  strikes: number;
}

export function job(batch: BatchInFlight, from = 0, to?: number): Job {
  return { batch, from, to, faults: new Map(), strikes: 0 };
}

export function partOf({ batch, from, to }: Job): BatchPart | undefined {
  if (to === undefined || batch.assignment === undefined) return undefined;
  const { lineOf } = batch.assignment;
  const line = lineOf[from] as number;
  return { line, skip: from - lineOf.indexOf(line), count: to - from };
}

/** Cuts a range of rollouts into at most `pieces` jobs of about equal size. */
export function split(batch: BatchInFlight, from: number, to: number, pieces: number): Job[] {
  const size = Math.ceil((to - from) / pieces);
  const jobs: Job[] = [];
  for (let start = from; start < to; start += size) jobs.push(job(batch, start, Math.min(start + size, to)));
  return jobs;
}
