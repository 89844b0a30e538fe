// Finds where a body's records lie, without parsing them.

import { setImmediate as nextTurn } from "node:timers/promises";
import { COMMA, isSpace, NEWLINE, OPEN_LIST, pastMark } from "../../util/bytes.js";
import { RecordError } from "../../util/errors.js";
import { MAX_NESTING } from "../../util/json.js";
import type { Loan } from "../read/buffers.js";
import { Brackets } from "./brackets.js";
import { rawTextsAt } from "./raw-texts.js";

/** Pieces of JSON within `bytes`. */
export interface JsonRecords {
  format: "json";
  bytes: Buffer;
  starts: number[];
  ends: number[];
  /** The line of each, where it is not simply its place counted from 1. */
  lines?: number[];
  /** Whether records may begin with raw texts. */
  raw?: boolean;
  /** Set if `bytes` lie in shared memory. */
  loan?: Loan | undefined;
}

/** How much is scanned before other work gets a turn. */
const SLICE_BYTES = 2 ** 19;

export function oneRecord(bytes: Buffer): JsonRecords {
  return { format: "json", bytes, starts: [pastMark(bytes, 0)], ends: [bytes.length] };
}

/** The lines that are not blank, and the number of the line that would come next. */
export async function lineRecords(
  bytes: Buffer,
  firstLine: number,
  most: number,
  raw = false,
): Promise<[JsonRecords, number]> {
  const records: JsonRecords & { lines: number[] } = { format: "json", bytes, starts: [], ends: [], lines: [], raw };
  let line = firstLine;
  for (let at = 0, pause = SLICE_BYTES; at < bytes.length; at++) {
    if (at > pause) {
      pause = at + SLICE_BYTES;
      await nextTurn();
    }
    at = pastMark(bytes, at);
    if (at < bytes.length && !isSpace(bytes[at] as number)) {
      const newline = bytes.indexOf(NEWLINE, (raw && rawTextsAt(bytes, at, bytes.length).at(-1)?.end) || at);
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
  const records: JsonRecords = { format: "json", bytes, starts: [], ends: [] };
  const brackets = new Brackets();
  const start = pastMark(bytes, 0);
  let [listStart, listEnd, listDepth, itemStart] = [-1, -1, 0, -1];
  for (
    let at = brackets.next(bytes, start), depth = 0, pause = SLICE_BYTES;
    at >= 0;
    at = brackets.next(bytes, at + 1)
  ) {
    if (at > pause) {
      pause = at + SLICE_BYTES;
      await nextTurn();
    }
    const byte = bytes[at] as number;
    const closes = brackets.depth < depth;
    if (listStart >= 0 && listEnd < 0 && depth === listDepth && !isSpace(byte)) {
      if (closes || byte === COMMA) {
        if (itemStart >= 0) add(records, itemStart, at, most);
        else if (!closes || records.starts.length > 0)
          throw new RecordError(`not valid JSON: a value is missing at byte ${at}`);
        itemStart = -1;
        if (closes) listEnd = at;
      } else if (itemStart < 0) itemStart = at;
    } else if (byte === OPEN_LIST && (depth === 0 || (depth === 1 && lastStringIs(key, brackets, bytes)))) {
      if (listStart >= 0) throw new RecordError(`there is more than one list of ${key}`);
      [listStart, listDepth] = [at, depth + 1];
    }
    depth = brackets.depth;
    if (depth > MAX_NESTING + 2) throw new RangeError(`nested more than ${MAX_NESTING} levels deep`);
  }
  if (brackets.inString) throw new RecordError("not valid JSON: a string does not end");
  if (listStart < 0) return undefined;
  if (listEnd < 0) throw new RecordError("not valid JSON: the list does not end");
  return { records, envelope: Buffer.concat([bytes.subarray(start, listStart + 1), bytes.subarray(listEnd)]) };
}

function lastStringIs(key: string, { stringStart, stringEnd }: Brackets, bytes: Buffer): boolean {
  return stringEnd - stringStart === key.length && bytes.toString("latin1", stringStart, stringEnd) === key;
}

function add({ starts, ends }: JsonRecords, start: number, end: number, most: number): void {
  if (starts.length === most) throw new RangeError(`a request may hold ${most} records; see server.max_records`);
  starts.push(start);
  ends.push(end);
}
