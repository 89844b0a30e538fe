// `serve --state`: a request is stored, and only then let into the pipeline.
import type { Settings } from "../config/settings.js";
import { messageOf } from "../core/errors.js";
import type { Log } from "../core/log.js";
import { asJson } from "../journal/as-json.js";
import { countFrom, decodeEntry, type Entry, encodeEntry } from "../journal/entry.js";
import { Lane, RESTORE_BYTES } from "../journal/lane.js";
import { HttpError, shuttingDown } from "../server/errors.js";
import type { Records } from "../server/intake.js";
import { type Keeper, type KeeperContext, type Keeping, UNACKNOWLEDGED } from "../server/keeper.js";
import type { Outbox } from "../server/outbox.js";
import type { Upload } from "../server/uploads.js";
import { Folder } from "./folder.js";
import { FolderShelf } from "./shelf.js";

const RECLAIM_MS = 200;

export function inFolder(path: string, settings: Settings, log: Log): Keeping {
  const folder = new Folder(path, settings);
  return {
    lasts: true,
    runs: folder.runs,
    keep: (context) => new FolderKeeper(context, folder, log),
    close: () => folder.database.close(),
  };
}

class FolderKeeper implements Keeper {
  readonly outbox: Outbox;
  readonly done: Promise<void>;
  readonly #context: KeeperContext;
  readonly #folder: Folder;
  readonly #shelf: FolderShelf;
  readonly #lane: Lane;
  /** Entries go into the lane in the order of their tickets. */
  #turn: Promise<unknown>;
  #storingBytes = 0;
  #refusing = false;
  #ended = false;

  constructor(context: KeeperContext, folder: Folder, log: Log) {
    const shelf = new FolderShelf(folder.database, context.run, context.pipeline.settings.server, log);
    const pushingBack = (): boolean => this.#refusing || this.congestion !== undefined;
    this.#context = context;
    this.#folder = folder;
    this.#shelf = shelf;
    this.outbox = shelf.outbox;
    this.#lane = new Lane({
      ...context,
      shelf,
      left: shelf.left(),
      share: 1,
      paceMs: 0,
      reclaimMs: RECLAIM_MS,
      pushingBack,
    });
    this.#turn = this.#restore();
    this.done = Promise.all([this.#lane.done, this.#turn]).then(() => {});
  }

  get congestion(): string | undefined {
    if (this.#lane.clogged) return "the state folder is behind";
    return this.outbox.full ? UNACKNOWLEDGED : undefined;
  }

  get busy(): boolean {
    return this.#storingBytes > 0 || this.#lane.retention.holdsEntries;
  }

  get queuedRecords(): number {
    return this.#lane.uploads.intake.queuedRecords;
  }

  async add(given: Records, upload: Upload): Promise<void> {
    const records = await asJson(given, upload, this.#context);
    const count = records.starts.length;
    if (this.#ended) throw shuttingDown();
    if (count === 0) return;
    const storing = this.#store(encodeEntry([records]), count);
    // In a list, so that the turn ends when the lane has the entry and not when it has read it.
    const feeding = Promise.allSettled([this.#turn, storing]).then(async () => {
      const first = await storing;
      if (this.#ended) throw shuttingDown();
      return [this.#lane.feed({ first, records, positions: countFrom(first, count) }, upload)];
    });
    this.#turn = feeding;
    await Promise.all(await feeding);
  }

  acknowledge(upTo: number): Promise<number> {
    return this.#shelf.acknowledge(upTo).catch(unwritable);
  }

  end(forever = false): void {
    this.#ended = true;
    if (forever) {
      this.#lane.abandon(true);
      void this.#shelf.clear();
    } else this.#lane.stop();
  }

  async #restore(): Promise<void> {
    const [firsts, end] = [this.#shelf.numbers("entry"), this.#shelf.position];
    for (let next = 0; next < firsts.length && !this.#ended; ) {
      const entries: Entry[] = [];
      for (let bytes = 0; next < firsts.length && bytes < RESTORE_BYTES; next++) {
        const entry = this.#shelf.read("entry", firsts[next] as number);
        entries.push(decodeEntry(firsts[next] as number, entry));
        bytes += entry.length;
      }
      await this.#lane.restore(entries);
    }
    if (!this.#ended) this.#lane.restored(end);
  }

  async #store(entry: Buffer, count: number): Promise<number> {
    this.#storingBytes += entry.length;
    try {
      if (!this.#folder.hasRoomFor(this.#storingBytes)) throw new Error("its disk is nearly full");
      const first = await this.#shelf.append(entry, count);
      this.#refusing = false;
      return first;
    } catch (error) {
      this.#refusing = true;
      return unwritable(error);
    } finally {
      this.#storingBytes -= entry.length;
    }
  }
}

function unwritable(error: unknown): never {
  throw new HttpError(503, `nothing can be added to the state folder: ${messageOf(error)}`);
}
