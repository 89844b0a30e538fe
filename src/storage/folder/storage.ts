// `serve --state`: a request is stored, and only then let into the pipeline.

import type { RunSettings } from "../../config/settings.js";
import type { Outbox } from "../../runs/outbox.js";
import type { Upload } from "../../runs/outcome.js";
import { Refusal, shuttingDown } from "../../runs/refusal.js";
import type { RequestRecords } from "../../runs/request-records.js";
import { type RunContext, type RunStore, type Storage, UNACKNOWLEDGED } from "../../runs/store.js";
import { messageOf } from "../../util/errors.js";
import { type Log, occasionally } from "../../util/log.js";
import { atMost } from "../../util/time.js";
import { asJson } from "../journal/as-json.js";
import { DurableUploads } from "../journal/durable-uploads.js";
import { countFrom, decodeEntry, encodeEntry } from "../journal/entry.js";
import { Replay } from "../journal/replay.js";
import { Folder } from "./folder.js";
import { FolderJournalStore } from "./journal-store.js";

const RECLAIM_MS = 200;
const RESTORE_WAIT_MS = 5000;

export function inFolder(path: string, settings: RunSettings, log: Log): Storage {
  const folder = new Folder(path, settings, log);
  return {
    lasts: true,
    runs: folder.runs,
    trouble: () => (folder.hasRoomFor(0) ? undefined : "the state folder's disk is nearly full"),
    open: (context) => new FolderRunStore(context, folder, log),
    close: () => folder.database.close(),
  };
}

class FolderRunStore implements RunStore {
  readonly outbox: Outbox;
  readonly done: Promise<void>;
  readonly #context: RunContext;
  readonly #folder: Folder;
  readonly #store: FolderJournalStore;
  readonly #durable: DurableUploads;
  readonly #log: Log;
  readonly #mayLog = occasionally(1);
  /** Entries are fed in the order of their offsets. */
  #turn: Promise<unknown>;
  #storingBytes = 0;
  #restoring: Promise<void> | undefined;
  #ended = false;

  constructor(context: RunContext, folder: Folder, log: Log) {
    const store = new FolderJournalStore(folder.database, context.run, context.engine.settings.server, log);
    // A full disk does not stop the clock, since time-outs may be all that can free it.
    const pushingBack = (): boolean => this.congestion !== undefined;
    this.#context = context;
    this.#folder = folder;
    this.#store = store;
    this.outbox = store.outbox;
    this.#durable = new DurableUploads({
      ...context,
      store,
      recovered: store.recovered(),
      share: 1,
      paceMs: 0,
      reclaimMs: RECLAIM_MS,
      pushingBack,
    });
    this.#log = log;
    this.#turn = this.#restoring = this.#restore().then(() => {
      this.#restoring = undefined;
    });
    this.done = Promise.all([this.#durable.done, this.#turn]).then(() => {});
  }

  get congestion(): string | undefined {
    if (this.#durable.clogged) return "the state folder is behind";
    return this.outbox.full ? UNACKNOWLEDGED : undefined;
  }

  get busy(): boolean {
    return this.#storingBytes > 0 || this.#durable.retention.holdsEntries;
  }

  get queuedRecords(): number {
    return this.#durable.uploads.intake.queuedRecords;
  }

  async add(given: RequestRecords, upload: Upload): Promise<void> {
    if (this.#restoring !== undefined && !(await atMost(RESTORE_WAIT_MS, this.#restoring))) {
      throw new Refusal("busy", "what was stored before the restart is still being scored; try again later");
    }
    const records = await asJson(given, upload, this.#context);
    const count = records.starts.length;
    if (this.#ended) throw shuttingDown();
    if (count === 0) return;
    const storing = this.#append(encodeEntry([records]), count);
    // In a list, so that the turn ends when the stream has the entry and not when it has read it.
    const feeding = Promise.allSettled([this.#turn, storing]).then(async () => {
      const first = await storing;
      if (this.#ended) throw shuttingDown();
      return [this.#durable.feed({ first, records, positions: countFrom(first, count) }, upload)];
    });
    this.#turn = feeding;
    await Promise.all(await feeding);
  }

  acknowledge(upTo: number): Promise<number> {
    return this.#store.acknowledge(upTo).catch(unwritable);
  }

  end(forever = false): void {
    this.#ended = true;
    if (forever) {
      this.#durable.abandon(true);
      void this.#store.clear();
    } else this.#durable.stop();
  }

  async #restore(): Promise<void> {
    const [backlog, end] = [new Replay(this.#durable), this.#store.position];
    for (const first of this.#store.numbers("entry")) {
      await backlog.add(decodeEntry(first, this.#store.read("entry", first)));
      if (this.#ended) return;
    }
    await backlog.end(end);
  }

  async #append(entry: Buffer, count: number): Promise<number> {
    this.#storingBytes += entry.length;
    try {
      if (!this.#folder.hasRoomFor(this.#storingBytes)) throw new Error("its disk is nearly full");
      return await this.#store.append(entry, count);
    } catch (error) {
      if (this.#mayLog()) this.#log.error(`uploads are refused, since the state cannot grow: ${messageOf(error)}`);
      return unwritable(error);
    } finally {
      this.#storingBytes -= entry.length;
    }
  }
}

function unwritable(error: unknown): never {
  throw new Refusal("unavailable", `nothing can be added to the state folder: ${messageOf(error)}`);
}
