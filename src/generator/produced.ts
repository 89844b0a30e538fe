import { SharedBuffers } from "../io/read/buffers.js";
import type { Batch, Lines, Refused } from "../model/batch.js";
import type { Rejection } from "../model/rejection.js";
import { Condition } from "../util/condition.js";
import { sumOf } from "../util/lists.js";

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
  readonly #added = new Condition();
  readonly #taken = new Condition();

  constructor(file: string) {
    this.#file = file;
  }

  add(text: string, line: number): void {
    this.#entries.push({ text, line });
    this.#length += text.length;
    this.#added.notify();
  }

  reject(line: number, reason: string, text: string): void {
    this.#rejections.push({ file: this.#file, line, reason, text });
    this.#length += text.length + reason.length;
    this.#added.notify();
  }

  room(): Promise<void> {
    return this.#taken.until(() => this.#length <= MAX_UNREAD_LENGTH);
  }

  end(): void {
    this.#ended = true;
    this.#added.notify();
  }

  async *batches(batchBytes: () => number): AsyncGenerator<Batch | Refused> {
    while (this.#length > 0 || !this.#ended) {
      if (this.#length === 0) {
        await this.#added.next();
        continue;
      }
      const rejection = this.#rejections.shift();
      if (rejection !== undefined) this.#length -= rejection.text.length + rejection.reason.length;
      const item: Batch | Refused = rejection ? { type: "refused", rejection } : this.#takeBatch(batchBytes());
      if (this.#length <= MAX_UNREAD_LENGTH) this.#taken.notify();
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
    const buffer = this.#buffers.take(sumOf(entries, ({ text }) => Buffer.byteLength(text)));
    let end = 0;
    const ends = entries.map(({ text }) => (end += buffer.write(text, end)));
    // Every record has its own id, so positions are never used.
    const lines: Lines = {
      bytes: buffer.subarray(0, end),
      layout: { format: "json", ends },
      file: this.#file,
      firstLine: 1,
      firstPosition: 0,
      lineNumbers: entries.map(({ line }) => line),
    };
    return { type: "batch", lines, release: () => this.#buffers.give(buffer) };
  }
}
