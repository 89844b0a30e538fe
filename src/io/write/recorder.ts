// Saves what a server scores in a folder of bounded size, and never makes scoring wait.

import { randomBytes } from "node:crypto";
import { type FileHandle, mkdir, open, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Results } from "../../model/group.js";
import { writeRecordedRows } from "../../model/row.js";
import type { Monitor } from "../../telemetry/monitor.js";
import type { Observer } from "../../telemetry/tally.js";
import { messageOf } from "../../util/errors.js";
import { bytesOf, JsonWriter, type Literal, literal } from "../../util/json-writer.js";
import { sumOf } from "../../util/lists.js";
import type { Log } from "../../util/log.js";
import { writableFolder } from "../../util/paths.js";
import { atMost } from "../../util/time.js";

/** By the time at which it was begun. Only files of such names are ever deleted. */
const FILE_NAME = /^rows-\d{8}T\d{9}Z-[\da-f]{6}\.jsonl$/;
const MAX_FILE_BYTES = 2 ** 24;
const LEAST_FILES = 8;
/** Rows past this, while the disk is busy with earlier ones, are left out. */
const MAX_WAITING_BYTES = 2 ** 26;
/** Rows gather for this long, so that each write is a large one. */
const GATHER_MS = 20;
const WARNING_MS = 60_000;
const WAIT_MS = 2000;

export interface RecordedFile {
  path: string;
  size: number;
}

/** The newest files of a record that together hold at most this much, and always the very newest; then the rest. */
export async function recordedFiles(folder: string, maxBytes: number): Promise<[RecordedFile[], RecordedFile[]]> {
  const paths = (await readdir(folder).catch(() => []))
    .filter((name) => FILE_NAME.test(name))
    .map((name) => join(folder, name));
  // Another process that records there may delete one meanwhile.
  const sizeOf = (path: string) =>
    stat(path)
      .then(({ size }) => size)
      .catch(() => 0);
  const files = await Promise.all(paths.sort().map(async (path) => ({ path, size: await sizeOf(path) })));
  const older: RecordedFile[] = [];
  while (files.length > 1 && sumOf(files, ({ size }) => size) > maxBytes) older.push(files.shift() as RecordedFile);
  return [files, older];
}

export class Recorder implements Observer {
  readonly folder: string;
  readonly #maxBytes: number;
  readonly #fileBytes: number;
  readonly #counts: Monitor["recorded"];
  readonly #log: Log;
  /** One fills while the other is written. */
  #waiting = new JsonWriter();
  #spare = new JsonWriter();
  /** Where each group in `#waiting` ends, and how many rows it has. */
  #parts: [end: number, rows: number][] = [];
  #stamp: Literal | undefined;
  #file: { handle: FileHandle; size: number } | undefined;
  /** Settles once all that has been added so far is written. */
  #written = Promise.resolve();
  #unwritten = 0;
  #begunAt = 0;
  #warnedAt = Number.NEGATIVE_INFINITY;

  constructor(folder: string, maxBytes: number, counts: Monitor["recorded"], log: Log) {
    this.folder = writableFolder(folder);
    this.#maxBytes = maxBytes;
    this.#fileBytes = Math.min(MAX_FILE_BYTES, maxBytes / LEAST_FILES);
    this.#counts = counts;
    this.#log = log;
  }

  get leftOut(): number {
    return this.#counts.left_out;
  }

  add(results: Results): void {
    const rows = results.members.length;
    if (this.#waiting.length > MAX_WAITING_BYTES) {
      this.#leaveOut(rows, "the disk is too slow");
      return;
    }
    if (this.#stamp === undefined) {
      this.#stamp = literal(`,"recorded_at":"${new Date().toISOString()}"}\n`);
      this.#written = Promise.all([this.#written, sleep(GATHER_MS)]).then(() => this.#writeWaiting());
    }
    writeRecordedRows(this.#waiting, results, this.#stamp);
    this.#parts.push([this.#waiting.length, rows]);
    this.#unwritten += rows;
  }

  /** Waits a little for what has been added to reach its file. */
  flush(): Promise<boolean> {
    return atMost(WAIT_MS, this.#written);
  }

  async close(): Promise<void> {
    if (await this.flush()) await atMost(WAIT_MS, this.#closeFile());
    else this.#leaveOut(this.#unwritten, "the disk is too slow");
  }

  async #writeWaiting(): Promise<void> {
    const [out, parts] = [this.#waiting, this.#parts];
    [this.#waiting, this.#spare, this.#parts, this.#stamp] = [this.#spare, out, [], undefined];
    let [start, rows] = [0, 0];
    for (const [end, more] of parts) {
      rows += more;
      if (end < out.length && (this.#file?.size ?? 0) + end - start < this.#fileBytes) continue;
      await this.#append(bytesOf(out.view, start, end)).then(
        () => (this.#counts.saved += rows),
        (error) => this.#leaveOut(rows, messageOf(error)),
      );
      this.#unwritten -= rows;
      [start, rows] = [end, 0];
    }
    out.length = 0;
  }

  async #append(lines: Buffer): Promise<void> {
    // Someone has deleted it, or its folder.
    if ((await this.#file?.handle.stat())?.nlink === 0) await this.#closeFile();
    this.#file ??= await this.#begin();
    const file = this.#file;
    await file.handle.appendFile(lines).catch(async (error) => {
      // A full disk leaves half a line.
      await file.handle.truncate(file.size).catch(() => this.#closeFile());
      throw error;
    });
    file.size += lines.length;
    if (file.size >= this.#fileBytes) await this.#closeFile();
  }

  async #begin(): Promise<{ handle: FileHandle; size: number }> {
    await mkdir(this.folder, { recursive: true });
    const [, older] = await recordedFiles(this.folder, this.#maxBytes - this.#fileBytes);
    for (const { path } of older) await rm(path, { force: true });
    this.#begunAt = Math.max(Date.now(), this.#begunAt + 1);
    const time = new Date(this.#begunAt).toISOString().replace(/[-:.]/g, "");
    const path = join(this.folder, `rows-${time}-${randomBytes(3).toString("hex")}.jsonl`);
    return { handle: await open(path, "ax", 0o640), size: 0 };
  }

  async #closeFile(): Promise<void> {
    const handle = this.#file?.handle;
    this.#file = undefined;
    await handle?.close().catch((error) => this.#leaveOut(0, messageOf(error)));
  }

  #leaveOut(rows: number, why: string): void {
    this.#counts.left_out += rows;
    if (performance.now() - this.#warnedAt < WARNING_MS) return;
    this.#warnedAt = performance.now();
    this.#log.warn(`rollouts are left out of ${this.folder} (${this.#counts.left_out} so far): ${why}`);
  }
}
