// Cuts text whose records may span lines into batches, with a scanner to say where each one ends.
import { StringDecoder } from "node:string_decoder";
import type { Batch, Refused } from "../core/batch.js";
import type { CsvLayout, Extents, JsonLayout } from "../core/layout.js";
import { lineTooLong } from "../core/lines.js";
import type { Cutting } from "./cutting.js";
import type { ByteReader } from "./readers.js";

/** It sees each byte once and in order, so it keeps its state from one call to the next. */
export interface Scanner {
  /** What ends a line, for numbering them. */
  readonly newline: number;
  /** The place of the byte that ends the current record and is no part of it, or -1. */
  next(bytes: Buffer, from: number): number;
  /** Where the record really lies, or nothing if there is none. */
  trim(bytes: Buffer, start: number, end: number): [start: number, end: number] | undefined;
  /** Throws if the input cannot end here. */
  finish(): void;
}

type Form = Omit<JsonLayout, keyof Extents> | Omit<CsvLayout, keyof Extents>;

export async function* scannedBatches(
  reader: ByteReader,
  scanner: Scanner,
  form: Form,
  firstLine: number,
  cutting: Cutting,
): AsyncGenerator<Batch | Refused> {
  const { name: file, buffers, options } = cutting;
  const { maxLineBytes } = options;
  let buffer = buffers.take();
  /** How much of the buffer holds the start of a record, already scanned. */
  let held = 0;
  let line = firstLine;
  /** A record that is too long passes in pieces, so that it can be saved without ever being held whole. */
  let refusing: { line: number; decoder: StringDecoder } | undefined;

  for (let ended = false; !ended; ) {
    const wanted = Math.max(options.batchBytes(), held);
    const length = await reader.read(buffer.subarray(held, held + wanted));
    const bytes = buffer.subarray(0, held + length);
    ended = length === 0;
    // Half a record of a file that was not read to its end is still in the file.
    if (ended && options.stop.aborted && !cutting.live && refusing === undefined) break;
    if (ended && !options.stop.aborted) scanner.finish();

    let counted = 0;
    const lineAt = (place: number): number => {
      for (let at = bytes.indexOf(scanner.newline, counted); at >= 0 && at < place; line++) {
        at = bytes.indexOf(scanner.newline, at + 1);
      }
      counted = place;
      return line;
    };
    const refuse = (start: number, end: number, whole: boolean): Refused => {
      if (refusing === undefined) cutting.position++;
      refusing ??= { line: lineAt(scanner.trim(bytes, start, end)?.[0] ?? start), decoder: new StringDecoder() };
      const text = refusing.decoder[whole ? "end" : "write"](bytes.subarray(start, end));
      const rejection = { file, line: refusing.line, reason: lineTooLong(maxLineBytes), text };
      if (whole) refusing = undefined;
      return { type: "refused", rejection: whole ? rejection : { ...rejection, continues: true } };
    };

    const items: (Batch | Refused)[] = [];
    const current = buffer;
    let users = 1;
    const release = (): void => {
      if (--users === 0) buffers.give(current);
    };
    let found: { starts: number[]; ends: number[]; lineNumbers: number[] } | undefined;
    const begin = (): NonNullable<typeof found> => {
      const [starts, ends, lineNumbers]: [number[], number[], number[]] = [[], [], []];
      const layout = { ...form, starts, ends };
      users++;
      items.push({
        type: "batch",
        lines: { bytes, layout, file, firstLine: line, firstPosition: cutting.position, lineNumbers },
        release,
      });
      return { starts, ends, lineNumbers };
    };

    let start = 0;
    for (let end = ended ? bytes.length : scanner.next(bytes, held); end >= 0; end = scanner.next(bytes, start)) {
      const extent = scanner.trim(bytes, start, end);
      if (refusing !== undefined || end - start > maxLineBytes) {
        items.push(refuse(start, end, true));
        found = undefined;
      } else if (extent !== undefined) {
        found ??= begin();
        found.starts.push(extent[0]);
        found.ends.push(extent[1]);
        found.lineNumbers.push(lineAt(extent[0]));
        cutting.position++;
      }
      start = Math.min(end + 1, bytes.length);
    }
    if (refusing !== undefined || bytes.length - start > maxLineBytes) {
      items.push(refuse(start, bytes.length, false));
      start = bytes.length;
    }
    lineAt(start);
    held = bytes.length - start;
    buffer = buffers.take(2 * held + 1);
    bytes.copy(buffer, 0, start);
    release();
    yield* items;
  }
  buffers.give(buffer);
}
