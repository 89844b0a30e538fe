// Finds where the records end in JSON that does not keep each to a line: one list, or objects one after another.

import type { Batch, Refused } from "../../model/batch.js";
import { COMMA, isSpace, OPEN_LIST, pastMark } from "../../util/bytes.js";
import type { Cutting } from "../read/cutting.js";
import type { ByteReader } from "../read/readers.js";
import type { JsonText } from "../read/recognise.js";
import { Brackets } from "./brackets.js";
import type { Scanner } from "./record-cutter.js";
import { RecordCutter } from "./record-cutter.js";

const MARK_BYTES = [0xef, 0xbb, 0xbf];

export function jsonBatches(reader: ByteReader, text: JsonText, cutting: Cutting): AsyncGenerator<Batch | Refused> {
  return new RecordCutter(reader, new ValueScanner(text), { format: "json" }, cutting).batches();
}

/** A list's own brackets end a record of nothing. */
class ValueScanner implements Scanner {
  readonly newline: number;
  readonly #isList: boolean;
  readonly #brackets = new Brackets();

  constructor({ format, newline }: JsonText) {
    this.#isList = format === "list";
    this.newline = newline;
  }

  next(bytes: Buffer, from: number): number {
    const brackets = this.#brackets;
    const [top, separator] = this.#isList ? [1, COMMA] : [0, this.newline];
    for (let { depth } = brackets, at = brackets.next(bytes, from); at >= 0; at = brackets.next(bytes, at + 1)) {
      const byte = bytes[at] as number;
      if (depth < top && byte !== OPEN_LIST && !isSpace(byte) && !MARK_BYTES.includes(byte))
        throw new Error("more follows the end of the list");
      // A stray closing bracket is for the parser to reject, with its record.
      brackets.depth = Math.max(brackets.depth, 0);
      if (depth < top !== brackets.depth < top || (depth === top && byte === separator)) return at;
      depth = brackets.depth;
    }
    return -1;
  }

  trim(bytes: Buffer, from: number, end: number): [number, number] | undefined {
    let start = pastMark(bytes, from);
    while (start < end && isSpace(bytes[start] as number)) start = pastMark(bytes, start + 1);
    return start < end ? [start, end] : undefined;
  }

  unfinished(): string | undefined {
    return this.#brackets.depth > 0
      ? "the JSON is cut short, or a quote or a bracket in it is never closed"
      : undefined;
  }
}
