import { closeSync, createWriteStream, fstatSync, openSync, readSync, type Stats, statSync } from "node:fs";
import type { Writable } from "node:stream";
import { NEWLINE } from "../../util/bytes.js";
import { ConfigError, codeOf, messageOf } from "../../util/errors.js";

/** The reader of a pipe has gone, as `head` does once it has enough. */
export class ClosedPipe extends Error {
  override name = "ClosedPipe";
}

/** Unwritten output past this pauses the input. */
const MAX_UNWRITTEN_BYTES = 2 ** 21;

interface SinkOptions {
  onChange?(sink: Sink, isFull: boolean): void;
  /** Unless it is false, a reader that goes away has had all that it wants. */
  mayClose?: boolean;
}

/** Text on its way to a file or pipe. */
export class Sink {
  /** Rejects when a write fails, and never resolves. */
  readonly failed: Promise<never>;
  readonly #stream: Writable;
  readonly #onChange: SinkOptions["onChange"];
  #lastWrite = Promise.resolve();

  constructor(name: string, stream: Writable, { onChange, mayClose = true }: SinkOptions = {}) {
    this.#stream = stream;
    this.#onChange = onChange;
    this.failed = new Promise((_, reject) => {
      stream.on("error", (error) => {
        const closed = mayClose && (codeOf(error) === "EPIPE" || codeOf(error) === "ECONNRESET");
        reject(closed ? new ClosedPipe() : new Error(`cannot write to ${name}: ${messageOf(error)}`));
      });
    });
    this.failed.catch(() => {});
  }

  get isFull(): boolean {
    return this.#stream.writableLength > MAX_UNWRITTEN_BYTES;
  }

  write(data: string | Uint8Array): void {
    this.#lastWrite = new Promise((written) => {
      this.#stream.write(data, (error) => {
        if (error) return;
        written();
        this.#onChange?.(this, this.isFull);
      });
    });
    this.#onChange?.(this, this.isFull);
  }

  /** Resolves once everything is written. */
  flush(): Promise<void> {
    return Promise.race([this.failed, this.#lastWrite]);
  }

  async close(): Promise<void> {
    await this.flush();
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
export function outputFile(path: string, inUse: readonly Stats[], mode: "replace" | "append" = "replace"): Writable {
  return whileOpening(path, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    refuseInUse(existing, inUse);
    const stream = createWriteStream("", { fd: openSync(path, mode === "append" ? "a" : "w") });
    // A process that was killed may have left half a line, which must not swallow the next.
    if (mode === "append" && existing?.isFile() && existing.size > 0 && !endsInNewline(path, existing.size)) {
      stream.write("\n");
    }
    return stream;
  });
}

export function whileOpening<Opened>(path: string, open: () => Opened): Opened {
  try {
    return open();
  } catch (error) {
    throw new ConfigError(`cannot write to ${path}: ${messageOf(error)}`);
  }
}

export function refuseInUse(existing: Stats | undefined, inUse: readonly Stats[], name = "that file"): void {
  if (existing?.isFile() && inUse.some((used) => isSameFile(used, existing))) {
    throw new Error(`this run already uses ${name}`);
  }
}

/** Under whatever names and links. */
export function isSameFile(one: Stats, other: Stats): boolean {
  return one.dev === other.dev && one.ino === other.ino;
}

function endsInNewline(path: string, size: number): boolean {
  const [file, last] = [openSync(path, "r"), Buffer.alloc(1)];
  readSync(file, last, 0, 1, size - 1);
  closeSync(file);
  return last[0] === NEWLINE;
}
