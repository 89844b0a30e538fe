// Bytes from a file or a stream, read straight into the memory that workers will see.

import { open } from "node:fs/promises";
import type { Readable } from "node:stream";
import type { Batch, Refused } from "../../model/batch.js";
import type { FieldMap } from "../../model/plan.js";
import { Condition } from "../../util/condition.js";

export interface ByteReader {
  /** Waits for at least one byte, and takes as many as are there and fit. 0 is the end. */
  read(into: Uint8Array): Promise<number>;
  close(): Promise<void>;
}

export type Input = ByteInput | BatchInput;

export interface ByteInput {
  name: string;
  /** A pipe or the like, which may stay open for days and cannot be read again. */
  live: boolean;
  /** Only for a file, which can be read in any order. */
  path?: string;
  /** Set where the format is known, and must not be guessed from the content. */
  isJsonLines?: true;
  /** Once `stop` aborts, the reader hands over what it has already taken and ends. */
  open(stop: AbortSignal): Promise<ByteReader>;
}

/** An input whose lines come from several places, so that only it can name and number them. It is a run's only one. */
export interface BatchInput {
  name: string;
  live: true;
  batches(options: CutOptions): AsyncIterable<Batch | Refused>;
}

export interface CutOptions {
  /** How much to read for the next batch. A longer line is still read whole. */
  batchBytes(): number;
  maxLineBytes: number;
  stop: AbortSignal;
}

export interface ReadOptions extends CutOptions {
  /** The most that may be held of a format that comes in blocks. */
  maxBlockBytes: number;
  /** Its names count too in finding a table's header. */
  map: FieldMap;
}

export function fileInput(path: string): ByteInput {
  return {
    name: path,
    path,
    live: false,
    async open(stop) {
      const file = await open(path);
      return {
        read: async (into) => (stop.aborted ? 0 : (await file.read(into, 0, into.length, null)).bytesRead),
        close: () => file.close(),
      };
    },
  };
}

export function streamInput(name: string, live: boolean, stream: (stop: AbortSignal) => Readable): ByteInput {
  return { name, live, open: async (stop) => new StreamReader(stream(stop), stop) };
}

/** Reads ahead by as much as was last asked for, so a trickle is passed on at once and a flood gathers into batches. */
class StreamReader implements ByteReader {
  readonly #stream: Readable;
  readonly #chunks: Buffer[] = [];
  #queued = 0;
  #ahead = 1;
  #ended = false;
  #error: unknown;
  readonly #changed = new Condition();

  constructor(stream: Readable, stop: AbortSignal) {
    this.#stream = stream;
    stream.on("data", (chunk: Buffer) => {
      this.#chunks.push(chunk);
      this.#queued += chunk.length;
      if (this.#queued >= this.#ahead) stream.pause();
      this.#changed.notify();
    });
    stream.on("end", () => this.#end());
    stream.on("error", (error) => this.#end(error));
    // A turn later, so that a record already on its way from the source arrives first.
    stop.addEventListener("abort", () => setImmediate(() => this.#end()));
  }

  async read(into: Uint8Array): Promise<number> {
    this.#ahead = into.length;
    while (this.#queued === 0 && !this.#ended) {
      this.#stream.resume();
      await this.#changed.next();
    }
    let length = 0;
    let used = 0;
    for (const chunk of this.#chunks) {
      const copied = chunk.copy(into, length);
      length += copied;
      if (copied < chunk.length) {
        this.#chunks[used] = chunk.subarray(copied);
        break;
      }
      used++;
    }
    this.#chunks.splice(0, used);
    this.#queued -= length;
    if (length === 0 && this.#error !== undefined) throw this.#error;
    if (this.#queued < this.#ahead && !this.#ended) this.#stream.resume();
    return length;
  }

  async close(): Promise<void> {
    this.#stream.destroy();
  }

  #end(error?: unknown): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#error = error;
    // The stream's own buffer has left the producer too. Reading it emits it as data.
    while (this.#stream.readableLength > 0 && this.#stream.read() !== null);
    this.#stream.destroy();
    this.#changed.notify();
  }
}
