// The stream of records that are already stored. It can stop at any moment, and another process can
// go on from its store.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Failed, Score } from "../../model/output.js";
import { hasOwnCode } from "../../model/plan.js";
import type { ChangeLogOptions } from "../../pipeline/membership-changes.js";
import { SeenKeys } from "../../runs/idempotency-keys.js";
import { Upload } from "../../runs/outcome.js";
import { textOf } from "../../runs/request-records.js";
import type { RunContext } from "../../runs/store.js";
import { Uploads } from "../../runs/uploads.js";
import { Slots } from "../../util/slots.js";
import { atMost } from "../../util/time.js";
import { rangesOf } from "./checkpoint.js";
import { countFrom, type Entry, pick } from "./entry.js";
import { History } from "./history.js";
import { type Followed, Journal } from "./journal.js";
import type { JournalStore, Recovered } from "./journal-store.js";
import { Retention } from "./retention.js";

interface DurableUploadsOptions extends RunContext {
  store: JournalStore;
  recovered: Recovered;
  /** Its share of the run's retry ids. */
  share: number;
  ahead?: number;
  /** The least time between batches that are not full, and between checkpoints. */
  paceMs: number;
  reclaimMs: number;
  pushingBack(): boolean;
}

/** A stored record that an earlier process did not finish. */
interface Unfinished {
  entry: Entry;
  index: number;
  followed: Followed;
  strikes: number;
}

/** How many records are scored at once after each strike, until the one that kills processes stands alone. */
const WIDTHS = [Number.POSITIVE_INFINITY, 64, 1, 1];
const SET_ASIDE: Failed = {
  status: "failed",
  code: "crashed",
  message: `set aside: ${WIDTHS.length} processes in a row took it over, and were lost before they had scored it`,
};
/** Stands in for a stored score until the journal puts that in its place. */
const STORED: Score = { status: "skipped" };
/** Most rollouts that kill do so at once. Only on its last chance is a slow one waited for to the end. */
const HEAD_START_MS = 200;
/** A full disk must not hold up a reply for good. */
const MOST_WAIT_MS = 5000;
const MOST_UNSTORED_GROUPS = 20_000;
/** Suspects take turns over all streams, so that a death has one cause. */
const suspects = new Slots(1);

export class DurableUploads {
  /** Settles when it has stopped, or has failed. */
  readonly done: Promise<void>;
  readonly uploads: Uploads;
  readonly retention: Retention;
  readonly #options: DurableUploadsOptions;
  readonly #journal: Journal;
  readonly #stopping = new AbortController();
  /** Resolves when nothing more will be scored. */
  readonly #drained: Promise<void>;
  #history: History | undefined;
  #restoring = true;
  #abandoned = false;

  constructor(options: DurableUploadsOptions) {
    const { run, engine, store, recovered, paceMs, ahead } = options;
    const { server, configHash } = engine.settings;
    const idempotencyKeys = new SeenKeys({
      windowMs: server.retry_window,
      most: Math.ceil(server.max_retry_ids * options.share),
    });
    let onError = (_error: unknown): void => {};
    const failed = new Promise<never>((_, reject) => (onError = reject));
    this.#options = options;
    setMaxListeners(0, this.#stopping.signal);
    this.#history = new History(recovered, configHash);
    this.retention = new Retention(store, idempotencyKeys, recovered, (key) =>
      this.uploads.stream.openGroups.matters(key),
    );
    const journal = new Journal({ store, retention: this.retention, idempotencyKeys, configHash, paceMs, onError });
    this.#journal = journal;
    const { admitted, scored } = journal;
    const changes: ChangeLogOptions = {
      past: this.#history.changes,
      onChange: (change) => journal.remember(change),
      onUnused: (offset) => journal.spend(offset),
    };
    this.uploads = new Uploads(engine, {
      run,
      idempotencyKeys,
      ahead,
      paceMs,
      deliver: (groups) => groups.forEach((group) => void journal.finish(group, true)),
      drop: (group) => journal.finish(group, false),
      pushingBack: () => this.#restoring || options.pushingBack(),
      onRejected: options.onRejected,
      journal: { admitted, scored, changes },
    });
    this.#drained = this.uploads.done.catch(() => {});
    this.done = Promise.race([failed, Promise.all([this.uploads.done, this.#reclaim()]).then(() => this.#close())]);
  }

  /** Whether it holds and remembers nothing. */
  get isIdle(): boolean {
    return !this.#restoring && this.retention.isEmpty;
  }

  /** Whether its store has fallen behind. */
  get clogged(): boolean {
    return this.#journal.backlog > MOST_UNSTORED_GROUPS;
  }

  /** Goes through entries that were there when it took over. Call it for all of them, in order, and then `restored`. */
  async restore(entries: Entry[]): Promise<void> {
    const unfinished = entries.flatMap((entry) => this.#unfinishedIn(entry));
    for (let start = 0, end = 1; start < unfinished.length && !this.#stopping.signal.aborted; start = end++) {
      const { strikes } = unfinished[start] as Unfinished;
      while (unfinished[end]?.strikes === strikes && end - start < (WIDTHS[strikes] ?? 1)) end++;
      const next = unfinished.slice(start, end);
      await (strikes === 0 || strikes >= WIDTHS.length
        ? this.#retry(next)
        : suspects.within(() => this.#retryAlone(next)));
    }
  }

  /** `end` is past the last offset that it was given. */
  restored(end: number): void {
    this.#restoring = false;
    this.retention.readUpTo(end);
  }

  /** With `upload`, its sender is waiting to hear what became of each record, and can be refused. */
  async feed({ first, records, positions }: Entry, upload?: Upload): Promise<void> {
    this.#history = undefined;
    const offsets = countFrom(first, positions.length);
    const held = this.retention.hold(first, offsets.length, first + offsets.length);
    const followed = offsets.map((offset) => this.#journal.follow(offset, held));
    if (upload === undefined) return this.#addOwed(records, followed, positions);
    const rejectedBefore = upload.rejected.length;
    let tookAll = false;
    try {
      await this.uploads.add(records, upload, { offsets, positions });
      tookAll = upload.rejected.length === rejectedBefore;
    } finally {
      this.#spendUnassigned(followed);
      // What was turned away for lack of room must not be let in after a crash.
      if (!tookAll) await atMost(MOST_WAIT_MS, this.#journal.write());
    }
  }

  /** Finishes what it has begun, and leaves the rest on the store. */
  stop(): void {
    this.#stopping.abort();
    this.uploads.end();
  }

  /** Stops without waiting for scores. Unless `fenced`, it still stores those that it has. */
  abandon(fenced: boolean): void {
    this.#abandoned ||= fenced;
    if (fenced) this.#journal.close();
    this.#stopping.abort();
    this.uploads.abandon();
  }

  #unfinishedIn(entry: Entry): Unfinished[] {
    const [history, count] = [this.#history as History, entry.positions.length];
    const offsets = countFrom(entry.first, count).filter((offset) => !history.isDone(offset));
    const mayKill = hasOwnCode(this.#options.engine.settings.plan);
    const held = this.retention.hold(entry.first, offsets.length, entry.first + count);
    return offsets.map((offset) => {
      const stored = history.scoresOf(offset);
      const followed = this.#journal.follow(offset, held, stored);
      return {
        entry,
        index: offset - entry.first,
        followed,
        strikes: stored || !mayKill ? 0 : history.strikesOf(offset),
      };
    });
  }

  async #retryAlone(records: Unfinished[]): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    await this.#retry(records);
    const scored = this.#unlessDrained(this.#journal.untilScored(records.map(({ followed }) => followed)));
    await (records[0]?.strikes === WIDTHS.length - 1 ? scored : atMost(HEAD_START_MS, scored));
    await this.#journal.write();
  }

  async #retry(records: Unfinished[]): Promise<void> {
    const insteadOf = ({ followed, strikes }: Unfinished): Score | undefined =>
      followed.stored ? STORED : strikes >= WIDTHS.length ? SET_ASIDE : undefined;
    const trying = records.filter((record) => insteadOf(record) === undefined).map(({ followed }) => followed.offset);
    if (trying.length > 0) await this.#journal.write({ trying: rangesOf(trying) });

    const added: Promise<void>[] = [];
    for (let start = 0, end = 1; start < records.length; start = end++) {
      const first = records[start] as Unfinished;
      const [{ entry }, instead] = [first, insteadOf(first)];
      while (records[end]?.entry === entry && insteadOf(records[end] as Unfinished) === instead) end++;
      const alike = records.slice(start, end);
      const indexes = alike.map(({ index }) => index);
      const positions = indexes.map((index) => entry.positions[index] as number);
      if (instead === SET_ASIDE) for (const index of indexes) this.#reportSetAside(entry, index);
      const followed = alike.map((record) => record.followed);
      added.push(this.#addOwed(pick(entry.records, indexes), followed, positions, instead));
    }
    await Promise.all(added);
  }

  #reportSetAside({ records, positions }: Entry, index: number): void {
    const { run, onRejected } = this.#options;
    const reason = `${SET_ASIDE.message}; its row is unscored`;
    onRejected({ file: `run ${run}`, line: (positions[index] as number) + 1, reason, text: textOf(records, index) });
  }

  async #addOwed(records: Entry["records"], followed: Followed[], positions: number[], instead?: Score): Promise<void> {
    const owed = (): boolean => this.#stopping.signal.aborted;
    if (owed()) return;
    const offsets = followed.map(({ offset }) => offset);
    const adding = this.uploads.add(records, new Upload(), { offsets, positions, instead, owed });
    await this.#unlessDrained(adding.then(() => this.#spendUnassigned(followed)));
  }

  #spendUnassigned(followed: Followed[]): void {
    for (const { offset, count } of followed) if (count === undefined) this.#journal.spend(offset);
  }

  /** A race with a promise that stays pending would keep every result in memory. */
  #unlessDrained(work: Promise<void>): Promise<void> {
    const { signal } = this.#stopping;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => void this.#drained.then(resolve);
      if (signal.aborted) giveUp();
      signal.addEventListener("abort", giveUp);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
    });
  }

  async #reclaim(): Promise<void> {
    const { signal } = this.#stopping;
    while (await sleep(this.#options.reclaimMs, true, { signal }).catch(() => false)) await this.retention.reclaim();
  }

  async #close(): Promise<void> {
    this.#journal.close();
    if (this.#abandoned) return;
    await this.#journal.write();
    await this.#journal.write({ closing: true });
    await this.retention.reclaim();
  }
}
