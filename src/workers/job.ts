import type { Subscriber } from "rxjs";
import type { Lines, Placed, Placement, ScoredRollout, Scores } from "../core/batch.js";
import { now } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import type { Failed } from "../core/records.js";
import { Placing } from "./placing.js";
import type { Part } from "./protocol.js";

/** A batch inside the pool. Its rollouts may be shared out over several jobs. */
export class Run {
  readonly id: number;
  readonly lines: Lines;
  readonly arrivedAt: number;
  readonly subscriber: Subscriber<Placed | Scores>;
  placement: Placement | undefined;
  readonly placed: Promise<void>;
  #onPlaced = (): void => {};
  #unscored = 0;

  constructor(id: number, lines: Lines, subscriber: Subscriber<Placed | Scores>) {
    this.id = id;
    this.lines = lines;
    this.arrivedAt = lines.arrivedAt ?? now();
    this.subscriber = subscriber;
    this.placed = new Promise((resolve) => {
      this.#onPlaced = resolve;
    });
    // Nothing may wait for the placement of a batch that was given up.
    subscriber.add(() => this.#onPlaced());
  }

  /** The rollouts that are still to be scored, as far as is known. */
  get unscored(): number {
    if (this.placement !== undefined) return this.#unscored;
    return this.lines.requests?.pieces.reduce((sum, { count }) => sum + count, 0) ?? 0;
  }

  place(placement: Placement): void {
    if (this.placement !== undefined) return;
    this.placement = placement;
    this.#unscored = placement.count;
    this.#onPlaced();
    this.subscriber.next({ type: "placed", placement });
    if (this.#unscored === 0) this.subscriber.complete();
  }

  /** One request that no worker survives reading must not end a server, so a batch of them is rejected instead. */
  fail(error: unknown): void {
    if (this.placement !== undefined || this.lines.requests === undefined) {
      this.subscriber.error(error);
      return;
    }
    const placing = new Placing(() => 0);
    placing.records = { lines: [], receipts: [], fingerprints: [] };
    const rejection = { file: this.lines.file, reason: messageOf(error), text: "", unread: true } as const;
    for (let line = 0; line < this.unscored; line++) placing.rejections.push({ ...rejection, line });
    this.place(placing.placement([], this.arrivedAt));
  }

  deliver(from: number, rollouts: ScoredRollout[]): void {
    if (this.placement === undefined || rollouts.length === 0) return;
    this.#unscored -= rollouts.length;
    this.subscriber.next({ type: "scores", placement: this.placement, from, rollouts });
    if (this.#unscored === 0) this.subscriber.complete();
  }
}

/** Consecutive rollouts of a batch, for one worker. */
export interface Job {
  run: Run;
  from: number;
  /** Unknown for a batch's first job, which takes all that parsing finds. */
  to: number | undefined;
  /** The terms of its first rollout that have hung or crashed a worker. */
  faults: ReadonlyMap<number, Failed>;
  /** How often a worker was lost at its first rollout, outside any call. */
  strikes: number;
}

export function job(run: Run, from = 0, to?: number): Job {
  return { run, from, to, faults: new Map(), strikes: 0 };
}

export function partOf({ run, from, to }: Job): Part | undefined {
  if (to === undefined || run.placement === undefined) return undefined;
  const { lineOf } = run.placement;
  const line = lineOf[from] as number;
  return { line, skip: from - lineOf.indexOf(line), count: to - from };
}

/** Cuts a range of rollouts into at most `pieces` jobs of about equal size. */
export function split(run: Run, from: number, to: number, pieces: number): Job[] {
  const size = Math.ceil((to - from) / pieces);
  const jobs: Job[] = [];
  for (let start = from; start < to; start += size) jobs.push(job(run, start, Math.min(start + size, to)));
  return jobs;
}
