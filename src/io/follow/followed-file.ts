import type { Stats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import type { StepFile } from "../../model/batch.js";
import type { Log } from "../../util/log.js";
import type { TextSource } from "../text/record-cutter.js";
import { Bookmark } from "./bookmark.js";
import { identityOf, type Listed, unlessGone } from "./listing.js";

interface FileOptions {
  /** How long a file stays unchanged before it counts as finished. */
  settleMs: number;
  maxLineBytes: number;
  log: Log;
}

/** What is new in a file: lines, or else the news that it has settled. */
export interface Growth {
  name: string;
  stretch?: TextSource;
  stepFile: StepFile | undefined;
}

let nextId = 0;

/** One file, followed through appends, renames and rewrites. */
export class FollowedFile {
  path: string;
  identity: string;
  /** It has lost its name, and can only be read through a descriptor that is still open. */
  gone = false;
  readonly #inFolder: boolean;
  readonly #options: FileOptions;
  #id = nextId++;
  #bookmark = new Bookmark();
  #handle: FileHandle | undefined;
  /** Its size and times when last seen, and when last read. */
  #seen: string;
  #read: string | undefined;
  #changedAt: number;
  #halfLine = false;
  /** Whether it has given lines since it last settled. */
  #unsettled = false;

  constructor({ path, stats, inFolder }: Listed, knownFinished: boolean, options: FileOptions) {
    this.path = path;
    this.identity = identityOf(stats);
    this.#inFolder = inFolder;
    this.#options = options;
    this.#seen = versionOf(stats);
    this.#changedAt = knownFinished ? Number.NEGATIVE_INFINITY : performance.now();
  }

  get quiet(): boolean {
    return performance.now() - this.#changedAt >= this.#options.settleMs;
  }

  /** Whether `growth` could have anything to give. */
  get due(): boolean {
    return this.gone || this.#seen !== this.#read || (this.#unsettled && !this.#halfLine && this.quiet);
  }

  see(stats: Stats): void {
    if (versionOf(stats) === this.#seen) return;
    this.#seen = versionOf(stats);
    this.#changedAt = performance.now();
  }

  lose(): void {
    // Its writer may not have noticed yet, so it gets the time to settle again.
    if (!this.gone) this.#changedAt = performance.now();
    this.gone = true;
  }

  /** Goes on in a listed file if that is this one renamed, or a longer copy of it put in its place. */
  async moveTo({ path, stats }: Listed): Promise<boolean> {
    if (this.#bookmark.offset === 0 && identityOf(stats) !== this.identity) return false;
    const file = await unlessGone(open(path));
    if (file === undefined || !(await this.#bookmark.fits(file).finally(() => file.close()))) return false;
    this.path = path;
    this.identity = identityOf(stats);
    this.gone = false;
    return true;
  }

  /** Each stretch must be read before the next item is asked for. */
  async *growth(): AsyncGenerator<Growth> {
    if (!this.gone) await this.#reopen();
    const file = this.#handle;
    const stats = file && (await unlessGone(file.stat()));
    if (file === undefined || stats === undefined) return;
    this.see(stats);
    // Judged before reading, which a slow consumer can hold up while the file grows.
    const { quiet } = this;
    if (this.#seen !== this.#read) {
      if (!(await this.#bookmark.fits(file))) {
        this.#options.log.warn(`${this.path} was truncated or rewritten; reading it from its start`);
        yield* this.leave();
        this.#id = nextId++;
        this.#bookmark = new Bookmark();
      }
      const bookmark = this.#bookmark;
      const { end, halfLine } = await bookmark.wholeLines(file, stats.size, this.#options.maxLineBytes);
      if (end > bookmark.offset) {
        this.#unsettled = true;
        const stretch: TextSource = {
          firstLine: bookmark.line,
          read: (into) => bookmark.read(file, into, end),
          isWhole: () => bookmark.offset === end,
        };
        yield { name: this.path, stretch, stepFile: this.#stepFile(false) };
        if (bookmark.offset < end) return;
      }
      this.#halfLine = halfLine;
      this.#read = this.#seen;
    }
    if (quiet && !this.#halfLine) yield* this.#settle();
  }

  /** For when nothing more will come of what the file held. */
  *leave(): Generator<Growth> {
    this.reportHalfLine();
    yield* this.#settle();
  }

  reportHalfLine(): void {
    const { line } = this.#bookmark;
    if (this.#halfLine) this.#options.log.warn(`${this.path}, line ${line}: left half written, so it was not read`);
    this.#halfLine = false;
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    if (handle !== undefined) await unlessGone(handle.close());
  }

  /** A network file system only promises fresh size and contents to a fresh open. */
  async #reopen(): Promise<void> {
    const fresh = await unlessGone(open(this.path));
    if (fresh === undefined) return;
    const stats = await unlessGone(fresh.stat());
    // Another file has just taken the name. The next listing sorts that out.
    if (stats === undefined || identityOf(stats) !== this.identity) return fresh.close();
    await this.close();
    this.#handle = fresh;
  }

  *#settle(): Generator<Growth> {
    if (this.#unsettled && this.#inFolder) yield { name: this.path, stepFile: this.#stepFile(true) };
    this.#unsettled = false;
  }

  #stepFile(settled: boolean): StepFile | undefined {
    return this.#inFolder ? { id: this.#id, settled } : undefined;
  }
}

function versionOf({ size, mtimeMs, ctimeMs }: Stats): string {
  return `${size}:${mtimeMs}:${ctimeMs}`;
}
