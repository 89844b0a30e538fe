// The records of a request's body, whatever its format.

import type { ArrowRecords } from "../io/arrow/request.js";
import type { JsonRecords } from "../io/text/body-records.js";
import { sumOf } from "../util/lists.js";

export type RequestRecords = JsonRecords | ArrowRecords;

/** What a rejection names in the place of a file. */
export const A_REQUEST = "a request";

export function countOf(records: RequestRecords): number {
  return records.format === "json" ? records.starts.length : sumOf(records.frames, ({ body }) => body.rows);
}

/** A record's line in NDJSON, else its place counted from 1. */
export function lineOf(records: RequestRecords, index: number): number {
  return (records.format === "json" ? records.lines?.[index] : undefined) ?? index + 1;
}

export function textOf(records: RequestRecords, index: number): string {
  return records.format === "json" ? records.bytes.toString(undefined, records.starts[index], records.ends[index]) : "";
}
