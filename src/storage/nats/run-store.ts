import { Outbox } from "../../runs/outbox.js";
import type { Upload } from "../../runs/outcome.js";
import { Refusal } from "../../runs/refusal.js";
import type { RequestRecords } from "../../runs/request-records.js";
import { type RunContext, type RunStore, UNACKNOWLEDGED } from "../../runs/store.js";
import { messageOf } from "../../util/errors.js";
import { hashText } from "../../util/hash.js";
import { asJson } from "../journal/as-json.js";
import { splitLines } from "../journal/checkpoint.js";
import { runToken } from "./broker.js";
import { acknowledgedSubject, type Deployment, numberIn, PER_MESSAGE } from "./deployment.js";
import { Sorter } from "./sorter.js";
import { Subject } from "./subject.js";
import { Tail, type Value } from "./tail.js";
import { Writer } from "./writer.js";

/** What a server's runs share. */
export interface Site {
  readonly deployment: Deployment;
  readonly backlogIsFull: boolean;
  /** Gives the first. */
  takePositions(count: number): number;
}

const REFRESH_MS = 10_000;

/** One run on one server. Its outbox is a copy of the oldest unacknowledged groups on NATS. */
export class NatsRunStore implements RunStore {
  readonly outbox: Outbox;
  readonly done: Promise<void>;
  readonly #context: RunContext;
  readonly #site: Site;
  readonly #sorter: Sorter;
  readonly #groups: Subject;
  readonly #acknowledged: Subject;
  readonly #tail: Tail;
  /** The messages that are still on NATS, with the number of each one's last group. */
  #messages: { from: number; lastGroup: number }[] = [];
  #uploads = 0;
  #ended = false;

  constructor(context: RunContext, site: Site) {
    const { broker, id, rollback, partitions } = site.deployment;
    const token = runToken(context.run);
    const writers = Array.from({ length: partitions }, (_, at) => new Writer(new Subject(broker, "input", at, token)));
    this.#context = context;
    this.#site = site;
    this.outbox = new Outbox(context.engine.settings.server, hashText(id + rollback + context.run).slice(0, 16));
    this.#sorter = new Sorter(context, partitions, (at, ...what) => (writers[at] as Writer).add(...what));
    this.#groups = new Subject(broker, "groups", token);
    this.#acknowledged = acknowledgedSubject(broker, context.run);
    this.#tail = new Tail(this.#groups);
    this.done = Promise.all([this.#sorter.done, this.#follow()]).then(() => {});
  }

  get congestion(): string | undefined {
    if (this.#site.backlogIsFull) return "the stored input has passed nats.max_backlog_bytes";
    return this.outbox.full ? UNACKNOWLEDGED : undefined;
  }

  get busy(): boolean {
    return this.#uploads > 0;
  }

  get queuedRecords(): number {
    return this.#sorter.intake.queuedRecords;
  }

  async add(given: RequestRecords, upload: Upload): Promise<void> {
    const records = await asJson(given, upload, this.#context);
    if (records.starts.length === 0) return;
    this.#uploads++;
    const adding = () => this.#sorter.add(records, this.#site.takePositions(records.starts.length), upload);
    await this.#call(adding).finally(() => this.#uploads--);
  }

  refresh(): Promise<void> {
    const deadline = performance.now() + REFRESH_MS;
    return this.#call(async () => {
      await this.#learnAcknowledged();
      await this.#tail.catchUp(() => this.outbox.full || performance.now() > deadline);
      if (performance.now() > deadline) throw new Error("its groups did not come in time");
    });
  }

  async acknowledge(upTo: number): Promise<number> {
    const count = this.outbox.countUpTo(upTo);
    if (upTo > this.outbox.acknowledged) await this.#call(() => this.#acknowledged.put(`${upTo}`));
    this.outbox.acknowledge(upTo);
    return count;
  }

  /** Drops from NATS what has been acknowledged, here or on another server. */
  async tend(): Promise<void> {
    if (this.#messages.length === 0) return;
    await this.#learnAcknowledged();
    const known = [...this.#messages];
    const kept = known.filter(({ lastGroup }) => lastGroup > this.outbox.acknowledged);
    if (kept.length === known.length) return;
    await this.#groups.dropBefore(kept.reduce((least, { from }) => Math.min(least, from), this.#tail.unread));
    this.#messages = [...kept, ...this.#messages.slice(known.length)];
  }

  end(): void {
    this.#ended = true;
    this.#sorter.intake.end();
    this.#tail.stop();
  }

  async #follow(): Promise<void> {
    const { broker } = this.#site.deployment;
    await broker
      .insist(
        () => this.#learnAcknowledged(),
        () => this.#ended,
      )
      .catch(() => {});
    await this.#tail.follow((value) => this.#take(value));
  }

  async #take({ messages: [from = 0], sequence, bytes, epoch }: Value): Promise<void> {
    const groups = splitLines(bytes);
    this.#messages.push({ from, lastGroup: sequence * PER_MESSAGE + groups.length - 1 });
    while (this.outbox.full && !this.#ended) await this.outbox.changed.next(100);
    this.outbox.add(sequence * PER_MESSAGE, groups, [], epoch);
  }

  async #learnAcknowledged(): Promise<void> {
    const upTo = await numberIn(this.#acknowledged);
    if (upTo > this.outbox.acknowledged) this.outbox.acknowledge(upTo);
  }

  async #call<Result>(action: () => Promise<Result>): Promise<Result> {
    try {
      this.#site.deployment.broker.requireConnection();
      return await action();
    } catch (error) {
      throw error instanceof Refusal ? error : new Refusal("unavailable", `NATS is not available: ${messageOf(error)}`);
    }
  }
}
