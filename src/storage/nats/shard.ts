import { setTimeout as sleep } from "node:timers/promises";
import type { RunContext } from "../../runs/store.js";
import { DurableUploads } from "../journal/durable-uploads.js";
import { decodeEntry, type Entry } from "../journal/entry.js";
import { Replay } from "../journal/replay.js";
import { type Deployment, PER_MESSAGE } from "./deployment.js";
import { NatsJournalStore } from "./journal-store.js";
import type { Value } from "./tail.js";

interface ShardOptions extends RunContext {
  deployment: Deployment;
  partition: number;
  /** Whether the run's producers are being turned away, so that its groups must not time out. */
  isHeldUp(): boolean;
}

/** A batch, a checkpoint and a message of groups together cost as much as scoring a hundred short rollouts. */
const PACE_MS = 100;
const RECLAIM_MS = 1000;
/** How much input may wait to be read by the threads. */
const AHEAD_BYTES = 2 ** 20;
const CLOGGED_POLL_MS = 50;

/** One run's groups in one partition, while this worker has its lease. */
export class Shard {
  /** Rejects if another worker has taken over, or NATS refuses for good. A new one can then go on from the journal. */
  readonly done: Promise<void>;
  readonly #options: ShardOptions;
  readonly #store: NatsJournalStore;
  #durable: DurableUploads | undefined;
  #state: "running" | "stopping" | "lost" = "running";
  #aheadBytes = 0;

  constructor(options: ShardOptions) {
    const { deployment, partition, run } = options;
    this.#options = options;
    this.#store = new NatsJournalStore(deployment, partition, run, () => this.#state === "lost");
    this.done = this.#run().finally(() => this.lose());
  }

  /** Whether it holds and remembers nothing. */
  get isIdle(): boolean {
    return this.#durable?.isIdle ?? false;
  }

  /** Finishes what it has begun, if that takes no longer than this, and stores where it stands. */
  async stop(withinMs: number): Promise<void> {
    if (this.#durable === undefined) this.lose();
    if (this.#state === "running") this.#state = "stopping";
    this.#store.tail.stop();
    this.#durable?.stop();
    const timers = [
      setTimeout(() => this.#durable?.abandon(false), withinMs),
      setTimeout(() => this.lose(), 2 * withinMs),
    ];
    await this.done.catch(() => {});
    for (const timer of timers) clearTimeout(timer);
  }

  /** Stops at once, and stores nothing more. */
  lose(): void {
    this.#state = "lost";
    this.#store.tail.stop();
    this.#durable?.abandon(true);
  }

  async #run(): Promise<void> {
    const { deployment, isHeldUp } = this.#options;
    const recovered = await this.#store.takeOver();
    const backlogEnd = await this.#store.backlogEnd();
    if (this.#state !== "running") return;
    const durable = new DurableUploads({
      ...this.#options,
      store: this.#store,
      recovered,
      share: 1 / deployment.partitions,
      // What it has not begun waits on NATS, where another worker can take it.
      ahead: 0,
      paceMs: PACE_MS,
      reclaimMs: RECLAIM_MS,
      pushingBack: isHeldUp,
    });
    this.#durable = durable;
    await Promise.all([durable.done, this.#feed(durable, backlogEnd)]);
  }

  async #feed(durable: DurableUploads, backlogEnd: number): Promise<void> {
    const backlog = new Replay(durable);
    let isPast = false;
    const onValue = async (value: Value): Promise<void> => {
      const entry = decodeEntry(this.#store.hold(value), value.bytes);
      while (durable.clogged && this.#state === "running") await sleep(CLOGGED_POLL_MS);
      if (value.sequence <= backlogEnd) return backlog.add(entry);
      isPast = true;
      await backlog.end((backlogEnd + 1) * PER_MESSAGE);
      if (this.#state === "running") await this.#feedNew(durable, entry);
    };
    const restore = async (): Promise<void> => {
      const catchUp = () => this.#store.tail.catchUp(() => isPast, backlogEnd);
      await this.#options.deployment.broker.insist(catchUp, () => this.#state !== "running");
      if (this.#state === "running") await backlog.end((backlogEnd + 1) * PER_MESSAGE);
    };
    await Promise.all([restore(), this.#store.tail.follow(onValue)]);
  }

  async #feedNew(durable: DurableUploads, entry: Entry): Promise<void> {
    const { length } = entry.records.bytes;
    this.#aheadBytes += length;
    const fed = durable.feed(entry).then(() => {
      this.#aheadBytes -= length;
    });
    if (this.#aheadBytes > AHEAD_BYTES) await fed;
  }
}
