import type { Subscriber } from "rxjs";
import type { Lines, Placed, Placement, ScoredRollout, Scores } from "../core/batch.js";
import type { Failed } from "../core/records.js";
import type { Part } from "./protocol.js";

/** A batch inside the pool. Its rollouts may be shared out over several jobs. */
export class Run {
  readonly id: number;
  readonly lines: Lines;
  readonly subscriber: Subscriber<Placed | Scores>;
  placement: Placement | undefined;
  readonly placed: Promise<void>;
  #onPlaced = (): void => {};
  #unscored = 0;

  constructor(id: number, lines: Lines, subscriber: Subscriber<Placed | Scores>) {
    this.id = id;
    this.lines = lines;
    this.subscriber = subscriber;
    this.placed = new Promise((resolve) => {
      this.#onPlaced = resolve;
    });
    // Nothing may wait for the placement of a batch that was given up.
    subscriber.add(() => this.#onPlaced());
  }

  place(placement: Placement): void {
    if (this.placement !== undefined) return;
    this.placement = placement;
    this.#unscored = placement.count;
    this.#onPlaced();
    this.subscriber.next({ type: "placed", placement });
    if (this.#unscored === 0) this.subscriber.complete();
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
