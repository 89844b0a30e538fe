// Cuts JSON Lines into batches of whole lines, without parsing them.
import { StringDecoder } from "node:string_decoder";
import type { Batch, Refused } from "../../model/batch.js";
import { isBlank, lineTooLong, NEWLINE } from "../../util/bytes.js";
import type { SharedBuffers } from "../read/buffers.js";
import type { Cutting } from "../read/cutting.js";
import type { ByteReader, CutOptions } from "../read/readers.js";
import { signatureOf } from "../read/recognise.js";

/** Bytes of one file or stream, from the start of a line. */
export interface NewLines {
  name: string;
  firstLine: number;
  read: ByteReader["read"];
  /** Asked once the bytes have ended: whether what follows the last newline is all that its line will ever be. */
  endsLine(): boolean;
}

const BYTE_ORDER_MARK = Buffer.from([0xef, 0xbb, 0xbf]);

export async function* lineBatches(
  reader: Pick<ByteReader, "read">,
  cutting: Cutting,
): AsyncGenerator<Batch | Refused> {
  const { name, live, buffers, position, options } = cutting;
  // Half a line of a file that was not read to its end is still in the file.
  const endsLine = (): boolean => live || !options.stop.aborted;
  const cutter = new Cutter(
    { name, firstLine: 1, read: (into) => reader.read(into), endsLine },
    buffers,
    position,
    options,
  );
  for await (const item of cutter.batches()) {
    cutting.position = cutter.position;
    yield item;
  }
}

export class Cutter {
  position: number;
  readonly #input: NewLines;
  readonly #buffers: SharedBuffers;
  readonly #options: CutOptions;
  #buffer: Buffer;
  #filled = 0;
  #line: number;

  constructor(input: NewLines, buffers: SharedBuffers, position: number, options: CutOptions) {
    this.#input = input;
    this.#line = input.firstLine;
    this.#buffers = buffers;
    this.position = position;
    this.#options = options;
    this.#buffer = buffers.take();
  }

  async *batches(): AsyncGenerator<Batch | Refused> {
    let searched = 0;
    while (searched < this.#filled || (await this.#read())) {
      const newline = this.#buffer.subarray(searched, this.#filled).lastIndexOf(NEWLINE);
      if (newline >= 0) {
        yield this.#cut(searched + newline + 1);
        searched = this.#filled;
      } else if (this.#filled > this.#options.maxLineBytes) {
        yield* this.#refuseLine();
        searched = 0;
      } else {
        searched = this.#filled;
      }
    }
    if (this.#filled > 0 && this.#input.endsLine()) yield this.#cut(this.#filled);
    this.#buffers.give(this.#buffer);
  }

  async #read(): Promise<boolean> {
    if (this.#filled === this.#buffer.length) this.#buffers.give(this.#carryOver(0));
    const wanted = Math.max(this.#options.batchBytes(), Math.min(this.#filled, this.#options.maxLineBytes));
    const length = await this.#input.read(this.#buffer.subarray(this.#filled, this.#filled + wanted));
    this.#filled += length;
    if (this.#line === 1) this.#checkFormat();
    return length > 0;
  }

  /** Only a followed file comes here without having been recognised. */
  #checkFormat(): void {
    const format = signatureOf(this.#buffer.subarray(0, this.#filled));
    if (format !== undefined)
      throw new Error(`${this.#input.name} is ${format}, but --follow reads JSON Lines in UTF-8`);
  }

  #cut(length: number): Batch {
    const buffer = this.#carryOver(length);
    const marked = this.#line === 1 && buffer.subarray(0, Math.min(3, length)).equals(BYTE_ORDER_MARK);
    const bytes = buffer.subarray(marked ? 3 : 0, length);
    const lines = { bytes, file: this.#input.name, firstLine: this.#line, firstPosition: this.position };
    for (let start = 0, end = 0; start < bytes.length; start = end + 1, this.#line++) {
      end = bytes.indexOf(NEWLINE, start);
      if (end < 0) end = bytes.length;
      if (!isBlank(bytes, start, end)) this.position++;
    }
    return { type: "batch", lines, release: () => this.#buffers.give(buffer) };
  }

  /** Goes on in another buffer with the bytes after `from`, and returns the old one. */
  #carryOver(from: number): Buffer {
    const old = this.#buffer;
    this.#buffer = this.#buffers.take(this.#filled - from + 1);
    this.#filled = old.copy(this.#buffer, 0, from, this.#filled);
    return old;
  }

  /** Passes an oversized line on in pieces, so that it can be saved without ever being held whole. */
  async *#refuseLine(): AsyncGenerator<Refused> {
    const where = { file: this.#input.name, line: this.#line++, reason: lineTooLong(this.#options.maxLineBytes) };
    const decoder = new StringDecoder();
    this.position++;
    let newline = -1;
    do {
      newline = this.#buffer.subarray(0, this.#filled).indexOf(NEWLINE);
      const text = decoder.write(this.#buffer.subarray(0, newline < 0 ? this.#filled : newline));
      this.#filled = newline < 0 ? 0 : this.#buffer.copy(this.#buffer, 0, newline + 1, this.#filled);
      yield { type: "refused", rejection: { ...where, text, continues: true } };
    } while (newline < 0 && (await this.#read()));
    yield { type: "refused", rejection: { ...where, text: decoder.end() } };
  }
}
