import type { Pipeline } from "../config/pipeline.js";
import type { FinishedGroup } from "../core/batch.js";
import type { Rejection } from "../core/records.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import { Outbox } from "./outbox.js";
import { Scorer } from "./scorer.js";
import { Uploads } from "./uploads.js";

/** Takes every run's groups in the place of its consumer. */
export interface Output {
  write(groups: FinishedGroup[]): void;
  isFull(): boolean;
}

export interface RunOptions {
  output: Output | undefined;
  onRejected(rejection: Rejection): void;
}

/** One training run: two lanes through the pipeline, and the groups that wait for its consumer. */
export class Run {
  readonly name: string;
  readonly pipeline: Pipeline;
  readonly scorer: Scorer;
  readonly uploads: Uploads;
  readonly outbox: Outbox;
  /** Settles when both lanes have drained, or one has failed. */
  readonly done: Promise<void>;
  usedAt = performance.now();
  /** Whether anything has asked for its groups. */
  hasConsumer = false;
  readonly #output: Output | undefined;
  #following: AbortController | undefined;

  constructor(name: string, root: Pipeline, { output, onRejected }: RunOptions) {
    const run = name === DEFAULT_RUN ? undefined : name;
    this.name = name;
    this.#output = output;
    this.pipeline = root.branch(name);
    this.outbox = new Outbox(root.settings);
    this.scorer = new Scorer(this.pipeline, run);
    this.uploads = new Uploads(root.branch(name), {
      run,
      deliver: (groups) => this.#deliver(groups),
      pushingBack: () => this.full,
      onRejected,
    });
    this.done = Promise.all([this.scorer.done, this.uploads.done]).then(() => this.outbox.end());
  }

  /** Whether its consumer is so far behind that producers must wait. */
  get full(): boolean {
    return this.#output?.isFull() ?? this.outbox.full;
  }

  /** Whether forgetting it would lose nothing. */
  get spent(): boolean {
    const inUse =
      this.scorer.busy || this.uploads.busy || this.outbox.size > 0 || this.#following?.signal.aborted === false;
    return !inUse && performance.now() - this.usedAt > this.pipeline.settings.server.retry_window;
  }

  /** A run has one consumer. The newer wins, since the older is most often a connection that died unnoticed. */
  replaceFollower(follower: AbortController): void {
    this.#following?.abort();
    this.#following = follower;
  }

  acknowledge(upTo: number): number {
    const released = this.outbox.acknowledge(upTo);
    for (const { receipts } of released) this.uploads.receipts.release(receipts);
    this.pipeline.monitor.setPaused(this, this.outbox.full);
    return released.length;
  }

  end(): void {
    this.scorer.intake.end();
    this.uploads.end();
  }

  #deliver(groups: FinishedGroup[]): void {
    if (this.#output === undefined) {
      this.outbox.add(groups);
      this.pipeline.monitor.setPaused(this, this.outbox.full);
      return;
    }
    this.#output.write(groups);
    for (const { receipts } of groups) this.uploads.receipts.release(receipts);
  }
}
