import { SharedBuffers } from "../io/read/buffers.js";
import type { Batch, Refused } from "../model/batch.js";
import type { Rejection } from "../model/rollout.js";

/** A record for the pipeline, and the line of the prompt that it came from. */
interface Entry {
  text: string;
  line: number;
}

/** With this much unread, no request starts. Those under way still finish, so a slow sink cannot time them out. */
const MAX_UNREAD_LENGTH = 2 ** 20;

/** What the generator has produced and the pipeline has yet to take. */
export class Produced {
  readonly #file: string;
  readonly #buffers = new SharedBuffers();
  readonly #entries: Entry[] = [];
  readonly #rejections: Rejection[] = [];
  #length = 0;
  #ended = false;
  #wakeReader = (): void => {};
  readonly #writers: (() => void)[] = [];

  constructor(file: string) {
    this.#file = file;
  }

  add(text: string, line: number): void {
    this.#entries.push({ text, line });
    this.#length += text.length;
    this.#wakeReader();
  }

  reject(line: number, reason: string, text: string): void {
    this.#rejections.push({ file: this.#file, line, reason, text });
    this.#length += text.length + reason.length;
    this.#wakeReader();
  }

  async room(): Promise<void> {
    while (this.#length > MAX_UNREAD_LENGTH) await new Promise<void>((woken) => this.#writers.push(woken));
  }

  end(): void {
    this.#ended = true;
    this.#wakeReader();
  }

  async *batches(batchBytes: () => number): AsyncGenerator<Batch | Refused> {
    while (this.#length > 0 || !this.#ended) {
      if (this.#length === 0) {
        await new Promise<void>((woken) => (this.#wakeReader = woken));
        continue;
      }
      const rejection = this.#rejections.shift();
      if (rejection !== undefined) this.#length -= rejection.text.length + rejection.reason.length;
      const item: Batch | Refused = rejection ? { type: "refused", rejection } : this.#takeBatch(batchBytes());
      if (this.#length <= MAX_UNREAD_LENGTH) for (const wake of this.#writers.splice(0)) wake();
      yield item;
    }
  }

  #takeBatch(wanted: number): Batch {
    let count = 0;
    let length = 0;
    for (const { text } of this.#entries) {
      if (length >= wanted) break;
      length += text.length;
      count++;
    }
    this.#length -= length;
    const entries = this.#entries.splice(0, count);
    const text = entries.map((entry) => entry.text).join("\n");
    const buffer = this.#buffers.take(Buffer.byteLength(text));
    const bytes = buffer.subarray(0, buffer.write(text));
    // Every record has its own id, so positions are never used.
    const lines = {
      bytes,
      file: this.#file,
      firstLine: 1,
      firstPosition: 0,
      lineNumbers: entries.map(({ line }) => line),
    };
    return { type: "batch", lines, release: () => this.#buffers.give(buffer) };
  }
}
