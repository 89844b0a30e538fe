// Cuts text into batches of whole records without parsing them. A scanner says where each one ends.

import { StringDecoder } from "node:string_decoder";
import type { Batch, Refused } from "../../model/batch.js";
import type { Extents, Layout } from "../../model/layout.js";
import { lineTooLong } from "../../util/bytes.js";
import type { Loan } from "../read/buffers.js";
import type { TextCutting } from "../read/cutting.js";
import type { ByteReader } from "../read/readers.js";

/** It sees each byte once and in order, so it keeps its state from one call to the next. */
export interface Scanner {
  /** What ends a line, for numbering them. */
  readonly newline: number;
  /** The place of the byte that ends the current record and is no part of it, or -1. */
  next(bytes: Buffer, from: number): number;
  /** Where the record really lies, or nothing if there is none. */
  trim(bytes: Buffer, start: number, end: number): [start: number, end: number] | undefined;
  /** Why the input cannot end here, if it cannot. Without this, a worker judges the last record. */
  unfinished?(): string | undefined;
}

/** Any layout of text, less where its records lie. */
type Form<Each = Layout> = Each extends Extents ? Omit<Each, keyof Extents> : never;

/** A batch that records are still being added to. */
type Open = Record<"starts" | "ends" | "lineNumbers", number[]> & { firstPosition: number };

/** Text from the start of a record. */
export interface TextSource extends Pick<ByteReader, "read"> {
  firstLine?: number;
  /** Asked once the bytes have ended: whether the last of them end a record. By default, unless a stop cut a file short. */
  isWhole?(): boolean;
}

export class RecordCutter {
  readonly #text: TextSource;
  readonly #scanner: Scanner;
  readonly #form: Form;
  readonly #cutting: TextCutting;
  /** What has been read and not passed on, and the place of the first newline in it that `#line` does not count. */
  #bytes: Buffer = Buffer.alloc(0);
  #newline = -1;
  #line: number;
  /** A record that is too long passes in pieces, so that it can be saved without ever being held whole. */
  #refusing: { line: number; decoder: StringDecoder } | undefined;

  constructor(text: TextSource, scanner: Scanner, form: Form, cutting: TextCutting) {
    this.#text = text;
    this.#scanner = scanner;
    this.#form = form;
    this.#line = text.firstLine ?? 1;
    this.#cutting = cutting;
  }

  async *batches(): AsyncGenerator<Batch | Refused> {
    const { buffers, options, live } = this.#cutting;
    let loan = buffers.lend();
    for (let ended = false; !ended; ) {
      const held = this.#bytes.length;
      const length = await this.#text.read(loan.buffer.subarray(held, held + Math.max(options.batchBytes(), held)));
      this.#bytes = loan.buffer.subarray(0, held + length);
      ended = length === 0;
      if (ended && !options.stop.aborted) this.#checkEnd();
      // Half a record of a file that was not read to its end is still in the file.
      const stopped =
        ended && !(this.#text.isWhole?.() ?? (live || !options.stop.aborted)) && this.#refusing === undefined;
      const items = stopped ? [] : this.#cut(ended ? held : this.#scanner.next(this.#bytes, held), loan);
      // The rest moves to fresh memory, unless it is all there is and still has room to grow.
      if (this.#bytes.length < held + length || this.#bytes.length === loan.buffer.length) {
        const next = buffers.lend(2 * this.#bytes.length);
        this.#bytes = next.buffer.subarray(0, this.#bytes.copy(next.buffer));
        loan.release();
        loan = next;
      }
      yield* items;
    }
    loan.release();
  }

  #checkEnd(): void {
    const problem = this.#scanner.unfinished?.();
    if (problem === undefined) return;
    this.#newline = this.#bytes.indexOf(this.#scanner.newline);
    const line = this.#refusing?.line ?? this.#firstLineOf(0, this.#bytes.length);
    throw new Error(`from line ${line} on, ${problem}`);
  }

  /** Passes on the records that have ended, the first of them at `firstEnd`, and keeps the start of the next. */
  #cut(firstEnd: number, loan: Loan): (Batch | Refused)[] {
    const [bytes, scanner, cutting] = [this.#bytes, this.#scanner, this.#cutting];
    const isRefused = (length: number): boolean =>
      this.#refusing !== undefined || length > cutting.options.maxLineBytes;
    if (firstEnd < 0 && !isRefused(bytes.length)) return [];
    const items: (Open | Refused)[] = [];
    let open: Open | undefined;
    let start = 0;
    this.#newline = bytes.indexOf(scanner.newline);
    for (let end = firstEnd; end >= 0; end = scanner.next(bytes, start)) {
      const extent = scanner.trim(bytes, start, end);
      if (isRefused(end - start)) {
        items.push(this.#refuse(start, end, true));
        open = undefined;
      } else if (extent !== undefined) {
        if (open === undefined) {
          open = { starts: [], ends: [], lineNumbers: [], firstPosition: cutting.position };
          items.push(open);
        }
        open.starts.push(extent[0]);
        open.ends.push(extent[1]);
        open.lineNumbers.push(this.#lineAt(extent[0]));
        cutting.position++;
      }
      start = Math.min(end + 1, bytes.length);
    }
    if (isRefused(bytes.length - start)) {
      items.push(this.#refuse(start, bytes.length, false));
      start = bytes.length;
    }
    this.#lineAt(start);
    this.#bytes = bytes.subarray(start);
    return items.map((item) => ("type" in item ? item : this.#batch(item, bytes, loan)));
  }

  /** Typed arrays cross threads in one copy. */
  #batch(open: Open, bytes: Buffer, loan: Loan): Batch {
    const layout = { ...this.#form, starts: new Uint32Array(open.starts), ends: new Uint32Array(open.ends) };
    const where = { file: this.#cutting.name, firstLine: 1, lineNumbers: new Float64Array(open.lineNumbers) };
    const lines = { bytes, layout, firstPosition: open.firstPosition, ...where };
    return { type: "batch", lines, release: loan.share() };
  }

  #refuse(start: number, end: number, isLast: boolean): Refused {
    if (this.#refusing === undefined) {
      this.#refusing = { line: this.#firstLineOf(start, end), decoder: new StringDecoder() };
      this.#cutting.position++;
    }
    const { line, decoder } = this.#refusing;
    const piece = this.#bytes.subarray(start, end);
    const where = { file: this.#cutting.name, line, reason: lineTooLong(this.#cutting.options.maxLineBytes) };
    if (!isLast) return { type: "refused", rejection: { ...where, text: decoder.write(piece), continues: true } };
    this.#refusing = undefined;
    return { type: "refused", rejection: { ...where, text: decoder.end(piece) } };
  }

  #firstLineOf(start: number, end: number): number {
    return this.#lineAt(this.#scanner.trim(this.#bytes, start, end)?.[0] ?? start);
  }

  /** Places must be asked for in order. */
  #lineAt(place: number): number {
    for (; this.#newline >= 0 && this.#newline < place; this.#line++) {
      this.#newline = this.#bytes.indexOf(this.#scanner.newline, this.#newline + 1);
    }
    return this.#line;
  }
}
