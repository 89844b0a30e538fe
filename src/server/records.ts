// The records of a request's body, whatever its format.
import { sumOf } from "../core/sum.js";
import type { ArrowRecords } from "../io/arrow-request.js";
import type { JsonRecords } from "../io/records.js";

export type Records = JsonRecords | ArrowRecords;

/** What a rejection names in the place of a file. */
export const A_REQUEST = "a request";

export function countOf(records: Records): number {
  return records.format === "json" ? records.starts.length : sumOf(records.frames, ({ body }) => body.rows);
}

/** A record's line in NDJSON, else its place counted from 1. */
export function lineOf(records: Records, index: number): number {
  return (records.format === "json" ? records.lines?.[index] : undefined) ?? index + 1;
}

export function textOf(records: Records, index: number): string {
  return records.format === "json" ? records.bytes.toString(undefined, records.starts[index], records.ends[index]) : "";
}
