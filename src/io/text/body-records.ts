// Finds where a body's records lie, without parsing them.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COMMA,
  isSpace,
  NEWLINE,
  OPEN_LIST,
  OPEN_OBJECT,
  pastMark,
  QUOTE,
} from "../../util/bytes.js";
import { RecordError } from "../../util/errors.js";
import { MAX_NESTING } from "../../util/json.js";

/** Pieces of JSON within `bytes`. */
export interface JsonRecords {
  format: "json";
  bytes: Buffer;
  starts: number[];
  ends: number[];
  /** The line of each, where it is not simply its place counted from 1. */
  lines?: number[];
}

/** How much is scanned before other work gets a turn. */
const SLICE_BYTES = 2 ** 19;

export function oneRecord(bytes: Buffer): JsonRecords {
  return { format: "json", bytes, starts: [pastMark(bytes, 0)], ends: [bytes.length] };
}

/** The lines that are not blank, and the number of the line that would come next. */
export async function lineRecords(bytes: Buffer, firstLine: number, most: number): Promise<[JsonRecords, number]> {
  const records: Required<JsonRecords> = { format: "json", bytes, starts: [], ends: [], lines: [] };
  let line = firstLine;
  for (let at = 0, pause = SLICE_BYTES; at < bytes.length; at++) {
    if (at > pause) {
      pause = at + SLICE_BYTES;
      await nextTurn();
    }
    at = pastMark(bytes, at);
    if (at < bytes.length && !isSpace(bytes[at] as number)) {
      const newline = bytes.indexOf(NEWLINE, at);
      records.lines.push(line);
      add(records, at, newline < 0 ? bytes.length : newline, most);
      at = records.ends.at(-1) as number;
    }
    if (bytes[at] === NEWLINE) line++;
  }
  return [records, line];
}

/** The items of a list, and the JSON around them. */
interface ListRecords {
  records: JsonRecords;
  /** The whole text, with the list emptied. */
  envelope: Buffer;
}

/** The items of the list that is the whole text, or is under `key` in its object. Workers check each item's syntax. */
export async function listRecords(bytes: Buffer, key: string, most: number): Promise<ListRecords | undefined> {
  const scanner = new ListScanner(bytes, key, most);
  while (!scanner.scan()) await nextTurn();
  return scanner.result();
}

class ListScanner {
  readonly #records: JsonRecords;
  readonly #key: string;
  readonly #most: number;
  #at: number;
  #depth = 0;
  /** The depth inside the list, while the scan is there. */
  #listDepth = Number.NEGATIVE_INFINITY;
  #listStart = -1;
  #listEnd = -1;
  /** Where the current item's first byte is, once one has been met. */
  #itemStart = -1;
  #afterKey = false;

  constructor(bytes: Buffer, key: string, most: number) {
    this.#records = { format: "json", bytes, starts: [], ends: [] };
    this.#key = key;
    this.#most = most;
    this.#at = pastMark(bytes, 0);
  }

  /** Goes one slice further, and tells whether that was the last. */
  scan(): boolean {
    const { bytes } = this.#records;
    const end = Math.min(this.#at + SLICE_BYTES, bytes.length);
    for (; this.#at < end; this.#at++) {
      const byte = bytes[this.#at] as number;
      if (isSpace(byte)) continue;
      if (this.#depth === this.#listDepth) this.#betweenItems(byte);
      if (byte === QUOTE) this.#skipString();
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#open(byte);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#depth--;
    }
    return this.#at >= bytes.length;
  }

  result(): ListRecords | undefined {
    const records = this.#records;
    if (this.#listStart < 0) return undefined;
    if (this.#listEnd < 0) throw new RecordError("not valid JSON: the list does not end");
    const before = records.bytes.subarray(pastMark(records.bytes, 0), this.#listStart + 1);
    return { records, envelope: Buffer.concat([before, records.bytes.subarray(this.#listEnd)]) };
  }

  #open(byte: number): void {
    if (byte === OPEN_LIST && (this.#depth === 0 || (this.#depth === 1 && this.#afterKey))) {
      if (this.#listStart >= 0) throw new RecordError(`there is more than one list of ${this.#key}`);
      this.#listStart = this.#at;
      this.#listDepth = this.#depth + 1;
      this.#afterKey = false;
    }
    if (++this.#depth > MAX_NESTING + 2) throw new RangeError(`nested more than ${MAX_NESTING} levels deep`);
  }

  #betweenItems(byte: number): void {
    const closes = byte === CLOSE_LIST || byte === CLOSE_OBJECT;
    if (!closes && byte !== COMMA) {
      if (this.#itemStart < 0) this.#itemStart = this.#at;
      return;
    }
    if (this.#itemStart >= 0) add(this.#records, this.#itemStart, this.#at, this.#most);
    else if (!closes || this.#records.starts.length > 0) {
      throw new RecordError(`not valid JSON: a value is missing at byte ${this.#at}`);
    }
    this.#itemStart = -1;
    if (!closes) return;
    this.#listEnd = this.#at;
    this.#listDepth = Number.NEGATIVE_INFINITY;
  }

  #skipString(): void {
    const { bytes } = this.#records;
    const start = this.#at + 1;
    do this.#at = bytes.indexOf(QUOTE, this.#at + 1);
    while (this.#at > 0 && isEscaped(bytes, this.#at));
    if (this.#at < 0) throw new RecordError("not valid JSON: a string does not end");
    if (this.#depth !== 1 || this.#listDepth === 1) return;
    this.#afterKey = this.#at - start === this.#key.length && bytes.toString("latin1", start, this.#at) === this.#key;
  }
}

function add({ starts, ends }: JsonRecords, start: number, end: number, most: number): void {
  if (starts.length === most) throw new RangeError(`a request may hold ${most} records; see server.max_records`);
  starts.push(start);
  ends.push(end);
}

function isEscaped(bytes: Buffer, quote: number): boolean {
  let at = quote;
  while (bytes[at - 1] === BACKSLASH) at--;
  return (quote - at) % 2 === 1;
}
