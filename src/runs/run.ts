import type { Outbox } from "./outbox.js";
import { ScoreRequests } from "./score-requests.js";
import type { RunContext, RunStore, Storage } from "./store.js";
import { UnscoredWindow } from "./unscored-window.js";

/** One training run: its requests for rewards, and the store of its uploads and their groups. */
export class Run {
  readonly name: string;
  readonly scoreRequests: ScoreRequests;
  readonly store: RunStore;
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
    this.scoreRequests = new ScoreRequests(context.engine, this.name);
    this.store = storage.open(context);
    this.outbox = this.store.outbox;
    this.outbox.changed.listen(() => context.engine.monitor.setPaused(this, this.outbox.full));
    this.done = Promise.all([this.scoreRequests.done, this.store.done]).then(() => this.outbox.end());
  }

  /** Whether forgetting it would lose nothing. */
  get spent(): boolean {
    const inUse =
      this.scoreRequests.busy || this.store.busy || this.outbox.size > 0 || this.#following?.signal.aborted === false;
    return !inUse && performance.now() - this.usedAt > this.scoreRequests.stream.engine.settings.server.retry_window;
  }

  /** A run has one consumer. The newer wins, since the older is most often a connection that died unnoticed. */
  replaceFollower(follower: AbortController): void {
    this.#following?.abort();
    this.#following = follower;
  }

  end(forever = false): void {
    this.scoreRequests.end();
    this.store.end(forever);
  }
}
