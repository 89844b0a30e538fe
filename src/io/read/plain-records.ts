// Any input as plain records, parsed on the calling thread. For files that are read once and not scored.
import type { Lines } from "../../model/batch.js";
import type { FieldMap } from "../../model/plan.js";
import { DEFAULT_LIMITS } from "../../model/plan.js";
import { clip, reasonOf } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import { batchRecords } from "./batch-records.js";
import { batchesOf } from "./batches.js";
import type { Input, ReadOptions } from "./readers.js";

export type PlainRecord = {
  file: string;
  /** In Arrow and Parquet, the row, from 1. */
  line: number;
  /** As it came, or "" where that was not text. */
  text(): string;
} & ({ value: Json; fault?: undefined } | { value?: undefined; fault: string });

export type PlainOptions = Partial<ReadOptions>;

const BATCH_BYTES = 2 ** 18;
const SHOWN_OF_LONG_LINE = 1000;

/**
 * Gives the records in order, a batch at a time, with a `fault` for each that cannot be read. A table that rollscore
 * wrote gives the same rows as its JSON Lines. It throws for a file that is damaged or cut short.
 *
 * @example
 * for await (const records of plainRecords(resolveInputs(paths))) for (const { value } of records) use(value);
 */
export async function* plainRecords(inputs: readonly Input[], given: PlainOptions = {}): AsyncGenerator<PlainRecord[]> {
  const { map = {}, stop = new AbortController().signal } = given;
  const { maxLineBytes = DEFAULT_LIMITS.maxLineBytes, maxBlockBytes = DEFAULT_LIMITS.maxBlockBytes } = given;
  const options = { map, stop, maxLineBytes, maxBlockBytes, batchBytes: given.batchBytes ?? (() => BATCH_BYTES) };
  let midLine = false;
  for await (const item of batchesOf(inputs, options)) {
    if (item.type === "batch") {
      const records = await recordsOf(item.lines, map, maxLineBytes);
      item.release();
      yield records;
      continue;
    }
    const { file, line, text, reason, continues = false } = item.rejection;
    if (!midLine) yield [{ file, line, text: () => clip(text, SHOWN_OF_LONG_LINE), fault: reason }];
    midLine = continues;
  }
}

async function recordsOf(lines: Lines, map: FieldMap, maxLineBytes: number): Promise<PlainRecord[]> {
  const { file, firstLine, layout, lineNumbers } = lines;
  // A copy of text, so that it can still be asked for once the batch's memory is reused.
  const bytes = layout.format === "arrow" ? lines.bytes : Buffer.from(lines.bytes);
  const records = await batchRecords(bytes, layout, { map, maxLineBytes });
  return Array.from({ length: records.count }, (_, index): PlainRecord => {
    const [line, text] = [lineNumbers?.[index] ?? firstLine + index, () => records.text(index) ?? ""];
    try {
      return { file, line, text, value: records.read(index) };
    } catch (error) {
      return { file, line, text, fault: reasonOf(error) };
    }
  });
}
