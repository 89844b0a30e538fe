import type { Pipeline } from "../pipeline/pipeline.js";
import type { Outbox } from "./outbox.js";
import { ScoreRequests } from "./score-requests.js";
import { type RunContext, type RunStore, runLabel, type Storage } from "./store.js";
import { UnscoredWindow } from "./unscored-window.js";

/** One training run: a lane for rewards at once, and a keeper for its uploads and their groups. */
export class Run {
  readonly name: string;
  readonly pipeline: Pipeline;
  readonly scoreRequests: ScoreRequests;
  readonly keeper: RunStore;
  readonly outbox: Outbox;
  /** Settles when both have drained, or one has failed. */
  readonly done: Promise<void>;
  readonly unscored = new UnscoredWindow();
  usedAt = performance.now();
  /** Whether anything has asked for its groups. */
  hasConsumer = false;
  #following: AbortController | undefined;

  constructor(context: RunContext, storage: Storage) {
    this.name = context.run;
    this.pipeline = context.pipeline.branch(this.name);
    this.scoreRequests = new ScoreRequests(this.pipeline, runLabel(this.name));
    this.keeper = storage.keep(context);
    this.outbox = this.keeper.outbox;
    this.outbox.watch(() => this.pipeline.monitor.setPaused(this, this.outbox.full));
    this.done = Promise.all([this.scoreRequests.done, this.keeper.done]).then(() => this.outbox.end());
  }

  /** Whether forgetting it would lose nothing. */
  get spent(): boolean {
    const inUse =
      this.scoreRequests.busy || this.keeper.busy || this.outbox.size > 0 || this.#following?.signal.aborted === false;
    return !inUse && performance.now() - this.usedAt > this.pipeline.settings.server.retry_window;
  }

  /** A run has one consumer. The newer wins, since the older is most often a connection that died unnoticed. */
  replaceFollower(follower: AbortController): void {
    this.#following?.abort();
    this.#following = follower;
  }

  end(forever = false): void {
    this.scoreRequests.intake.end();
    this.keeper.end(forever);
  }
}
