// The records of a batch that is not JSON Lines, whatever it is instead.

import type { Extents, Layout } from "../../model/layout.js";
import type { FieldMap } from "../../model/plan.js";
import { asBuffer, decodeExactly } from "../../util/bytes.js";
import { type Json, parseJson } from "../../util/json.js";
import { frameRecords } from "../arrow/records.js";

/** A batch's records, by their index in it. */
export interface Records {
  count: number;
  /** Throws for one that cannot be read. */
  read(index: number): Json;
  /** The record as it came, if that was text. */
  text(index: number): string | undefined;
  /** Whether that text is JSON. */
  isJson: boolean;
}

export interface RecordRules {
  map: FieldMap;
  maxLineBytes: number;
}

export async function batchRecords(bytes: Uint8Array, layout: Layout, rules: RecordRules): Promise<Records> {
  if (layout.format === "arrow") return frameRecords(layout, rules);
  if (layout.format === "json") return { ...textRecords(bytes, layout, parseJson), isJson: true };
  const { csvParser } = await import("../text/csv-records.js");
  return { ...textRecords(bytes, layout, csvParser(layout, rules.map)), isJson: false };
}

function textRecords(source: Uint8Array, { starts, ends }: Extents, parse: (text: string) => Json) {
  const bytes = asBuffer(source);
  const startOf = (index: number): number => starts?.[index] ?? ends[index - 1] ?? 0;
  return {
    count: ends.length,
    read: (index: number) => parse(decodeExactly(bytes, startOf(index), ends[index] as number)),
    text: (index: number) => bytes.toString(undefined, startOf(index), ends[index]),
  };
}
