import { createWriteStream, fstatSync, openSync, type Stats, statSync } from "node:fs";
import type { Writable } from "node:stream";
import { ConfigError, codeOf, messageOf } from "../core/errors.js";

/** The reader of a pipe has gone, as `head` does once it has enough. */
export class ClosedPipe extends Error {
  override name = "ClosedPipe";
}

/** Unwritten output past this pauses the input. */
const MAX_UNWRITTEN_BYTES = 2 ** 21;

/** Text on its way to a file or pipe. */
export class Sink {
  /** Rejects when a write fails, and never resolves. */
  readonly failed: Promise<never>;
  readonly #stream: Writable;
  readonly #hold: () => () => void;
  #resume: (() => void) | undefined;
  #lastWrite = Promise.resolve();

  /** Unless `mayClose` is false, a reader that goes away has had all that it wants. */
  constructor(name: string, stream: Writable, hold: () => () => void, mayClose = true) {
    this.#stream = stream;
    this.#hold = hold;
    this.failed = new Promise((_, reject) => {
      stream.on("error", (error) => {
        const closed = mayClose && (codeOf(error) === "EPIPE" || codeOf(error) === "ECONNRESET");
        reject(closed ? new ClosedPipe() : new Error(`cannot write to ${name}: ${messageOf(error)}`));
      });
    });
    this.failed.catch(() => {});
  }

  write(data: string | Uint8Array): void {
    this.#lastWrite = new Promise((written) => {
      this.#stream.write(data, (error) => {
        if (error) return;
        written();
        if (this.#stream.writableLength > MAX_UNWRITTEN_BYTES) return;
        this.#resume?.();
        this.#resume = undefined;
      });
    });
    if (this.#stream.writableLength > MAX_UNWRITTEN_BYTES) this.#resume ??= this.#hold();
  }

  /** Resolves once everything is written. */
  async close(): Promise<void> {
    await Promise.race([this.failed, this.#lastWrite]);
    if (this.#stream === process.stdout) return;
    // Network file systems may report a full disk only on closing.
    await Promise.race([this.failed, new Promise((closed) => this.#stream.end().once("close", closed))]);
  }
}

export function standardOutput(): Writable {
  // For a file, process.stdout blocks the main thread and does not notice a write that a full disk cut short.
  return fstatSync(1).isFile() ? createWriteStream("", { fd: 1 }) : process.stdout;
}

/** Opens a file for writing, unless it is one of those in use. */
export function outputFile(path: string, inUse: readonly Stats[]): Writable {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isFile() && inUse.some(({ dev, ino }) => dev === existing.dev && ino === existing.ino)) {
      throw new Error("this run already uses that file");
    }
    return createWriteStream("", { fd: openSync(path, "w") });
  } catch (error) {
    throw new ConfigError(`cannot write to ${path}: ${messageOf(error)}`);
  }
}
