// `serve --state`: a request is stored, and only then let into the pipeline.
import type { RunSettings } from "../config/settings.js";
import { messageOf } from "../core/errors.js";
import { type Log, occasionally } from "../core/log.js";
import { atMost } from "../core/pace.js";
import { asJson } from "../journal/as-json.js";
import { Backlog } from "../journal/backlog.js";
import { countFrom, decodeEntry, encodeEntry } from "../journal/entry.js";
import { Lane } from "../journal/lane.js";
import { HttpError, shuttingDown } from "../server/errors.js";
import { type Keeper, type KeeperContext, type Keeping, UNACKNOWLEDGED } from "../server/keeper.js";
import type { Outbox } from "../server/outbox.js";
import type { Upload } from "../server/outcome.js";
import type { Records } from "../server/records.js";
import { Folder } from "./folder.js";
import { FolderShelf } from "./shelf.js";

const RECLAIM_MS = 200;
const RESTORE_WAIT_MS = 5000;

export function inFolder(path: string, settings: RunSettings, log: Log): Keeping {
  const folder = new Folder(path, settings, log);
  return {
    lasts: true,
    runs: folder.runs,
    trouble: () => (folder.hasRoomFor(0) ? undefined : "the state folder's disk is nearly full"),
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
  readonly #log: Log;
  readonly #mayLog = occasionally(1);
  /** Entries go into the lane in the order of their tickets. */
  #turn: Promise<unknown>;
  #storingBytes = 0;
  #restoring: Promise<void> | undefined;
  #ended = false;

  constructor(context: KeeperContext, folder: Folder, log: Log) {
    const shelf = new FolderShelf(folder.database, context.run, context.pipeline.settings.server, log);
    // A full disk does not stop the clock, since time-outs may be all that can free it.
    const pushingBack = (): boolean => this.congestion !== undefined;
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
    this.#log = log;
    this.#turn = this.#restoring = this.#restore().then(() => {
      this.#restoring = undefined;
    });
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
    if (this.#restoring !== undefined && !(await atMost(RESTORE_WAIT_MS, this.#restoring))) {
      throw new HttpError(429, "what was stored before the restart is still being scored; try again later");
    }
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
    const [backlog, end] = [new Backlog(this.#lane), this.#shelf.position];
    for (const first of this.#shelf.numbers("entry")) {
      await backlog.add(decodeEntry(first, this.#shelf.read("entry", first)));
      if (this.#ended) return;
    }
    await backlog.end(end);
  }

  async #store(entry: Buffer, count: number): Promise<number> {
    this.#storingBytes += entry.length;
    try {
      if (!this.#folder.hasRoomFor(this.#storingBytes)) throw new Error("its disk is nearly full");
      return await this.#shelf.append(entry, count);
    } catch (error) {
      if (this.#mayLog()) this.#log.error(`uploads are refused, since the state cannot grow: ${messageOf(error)}`);
      return unwritable(error);
    } finally {
      this.#storingBytes -= entry.length;
    }
  }
}

function unwritable(error: unknown): never {
  throw new HttpError(503, `nothing can be added to the state folder: ${messageOf(error)}`);
}
