// Records as they are stored: a line of JSON that says where each ends, and then their text.

import type { JsonRecords } from "../../io/text/body-records.js";
import { NEWLINE } from "../../util/bytes.js";

export interface Entry {
  /** The offset of its first record. Offsets ascend, and are never used twice. */
  first: number;
  records: JsonRecords;
  /** Where each stands in its run's input, which is its default id. */
  positions: number[];
}

interface Head {
  lengths: number[];
  /** Left out where they are the offsets. */
  positions?: number[] | undefined;
}

/** Some of a body's records, by their indexes. */
export function pick({ bytes, starts, ends }: JsonRecords, indexes: readonly number[]): JsonRecords {
  const at = (column: number[]): number[] => indexes.map((index) => column[index] as number);
  return { format: "json", bytes, starts: at(starts), ends: at(ends) };
}

export function encodeEntry(parts: readonly JsonRecords[], positions?: number[]): Buffer {
  const lengths = parts.flatMap(({ starts, ends }) => ends.map((end, index) => end - (starts[index] as number)));
  const head = `${JSON.stringify({ lengths, positions } satisfies Head)}\n`;
  const entry = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + length, head.length));
  let at = entry.write(head);
  for (const { bytes, starts, ends } of parts) {
    for (let index = 0; index < starts.length; index++) at += bytes.copy(entry, at, starts[index], ends[index]);
  }
  return entry;
}

export function decodeEntry(first: number, bytes: Buffer): Entry {
  let at = bytes.indexOf(NEWLINE) + 1;
  const { lengths, positions }: Head = JSON.parse(bytes.toString(undefined, 0, at));
  const records: JsonRecords = { format: "json", bytes, starts: [], ends: [] };
  for (const length of lengths) {
    records.starts.push(at);
    at += length;
    records.ends.push(at);
  }
  return { first, records, positions: positions ?? countFrom(first, lengths.length) };
}

export function countFrom(first: number, count: number): number[] {
  const numbers = new Array<number>(count);
  for (let index = 0; index < count; index++) numbers[index] = first + index;
  return numbers;
}
