// Finds where the records end in JSON that does not keep each to a line: one list, or objects one after another.

import type { Batch, Refused } from "../../model/batch.js";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  isSpace,
  OPEN_LIST,
  OPEN_OBJECT,
  pastMark,
  QUOTE,
} from "../../util/bytes.js";
import type { Cutting } from "../read/cutting.js";
import type { ByteReader } from "../read/readers.js";
import type { JsonText } from "../read/recognise.js";
import { type Scanner, scannedBatches } from "./scanning.js";

const MARK_BYTES = [0xef, 0xbb, 0xbf];

export function jsonBatches(reader: ByteReader, text: JsonText, cutting: Cutting): AsyncGenerator<Batch | Refused> {
  return scannedBatches(reader, new ValueScanner(text), { format: "json" }, 1, cutting);
}

/** It counts brackets, and leaves the rest of the syntax to workers. A list's own brackets end a record of nothing. */
class ValueScanner implements Scanner {
  readonly newline: number;
  readonly #isList: boolean;
  #depth = 0;
  #inString = false;
  #escaped = false;

  constructor({ format, newline }: JsonText) {
    this.#isList = format === "list";
    this.newline = newline;
  }

  next(bytes: Buffer, from: number): number {
    const top = this.#isList ? 1 : 0;
    for (let at = from; at < bytes.length; at++) {
      if (this.#inString) {
        at = this.#skipString(bytes, at);
        continue;
      }
      const byte = bytes[at] as number;
      if (this.#depth < top && byte !== OPEN_LIST && !isSpace(byte) && !MARK_BYTES.includes(byte))
        throw new Error("more follows the end of the list");
      if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (++this.#depth === top) return at;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        if (this.#depth > 0 && --this.#depth < top) return at;
      } else if (this.#depth === top && byte === (this.#isList ? COMMA : this.newline)) return at;
    }
    return -1;
  }

  trim(bytes: Buffer, from: number, end: number): [number, number] | undefined {
    let start = pastMark(bytes, from);
    while (start < end && isSpace(bytes[start] as number)) start = pastMark(bytes, start + 1);
    return start < end ? [start, end] : undefined;
  }

  unfinished(): string | undefined {
    return this.#depth > 0 ? "the JSON is cut short, or a quote or a bracket in it is never closed" : undefined;
  }

  /** Returns the place of the closing quote, or the end of the bytes. */
  #skipString(bytes: Buffer, from: number): number {
    const start = this.#escaped ? from + 1 : from;
    for (let quote = bytes.indexOf(QUOTE, start); ; quote = bytes.indexOf(QUOTE, quote + 1)) {
      const end = quote < 0 ? bytes.length : quote;
      let slash = end;
      while (slash > start && bytes[slash - 1] === BACKSLASH) slash--;
      this.#escaped = (end - slash) % 2 === 1;
      this.#inString = quote < 0 || this.#escaped;
      if (quote < 0 || !this.#inString) return end;
    }
  }
}
