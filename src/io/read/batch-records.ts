// The records of a batch, whatever its format.

import type { Extents, Layout, RecordRules, Records } from "../../model/layout.js";
import { asBuffer, decode } from "../../util/bytes.js";
import { unlessFails } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import { frameRecords } from "../arrow/records.js";
import { JsonReader } from "../text/json-reader.js";
import { hasRawTexts, jsonWithRawTexts, readWithRawTexts } from "../text/raw-texts.js";

export async function batchRecords(bytes: Uint8Array, layout: Layout, rules: RecordRules): Promise<Records> {
  if (layout.format === "arrow") return frameRecords(layout, rules);
  if (layout.format === "json") {
    const reader = new JsonReader(bytes);
    const read = (start: number, end: number): Json => reader.read(start, end);
    return layout.raw ? rawRecords(asBuffer(bytes), layout, read) : textRecords(bytes, layout, read, true);
  }
  const { csvParser } = await import("../text/csv-records.js");
  const parseRow = csvParser(layout, rules.map);
  return textRecords(bytes, layout, (start, end) => parseRow(decode(bytes.subarray(start, end))), false);
}

function rawRecords(bytes: Buffer, extents: Extents, read: (start: number, end: number) => Json): Records {
  const records = textRecords(bytes, extents, (start, end) => readWithRawTexts(bytes, start, end, read), true);
  const text = (index: number): string | undefined => {
    const [start, end] = [extents.starts?.[index] ?? extents.ends[index - 1] ?? 0, extents.ends[index] as number];
    return (hasRawTexts(bytes, start) && unlessFails(() => jsonWithRawTexts(bytes, start, end))) || records.text(index);
  };
  return { ...records, text };
}

function textRecords(
  source: Uint8Array,
  { starts, ends }: Extents,
  read: (start: number, end: number) => Json,
  isJson: boolean,
): Records {
  const bytes = asBuffer(source);
  const startOf = (index: number): number => starts?.[index] ?? ends[index - 1] ?? 0;
  return {
    count: ends.length,
    isJson,
    read: (index) => read(startOf(index), ends[index] as number),
    text: (index) => bytes.toString(undefined, startOf(index), ends[index]),
  };
}
