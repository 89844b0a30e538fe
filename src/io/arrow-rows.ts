// Rows as an Arrow IPC stream.
import {
  Bool,
  type DataType,
  Field,
  Float64,
  Int64,
  makeData,
  RecordBatch,
  RecordBatchStreamWriter,
  Schema,
  Struct,
  Utf8,
  vectorFromArray,
} from "apache-arrow";
import { stringifyJson } from "../core/json.js";
import type { Row } from "../core/records.js";

/** The same columns whatever the rows hold. `scores` and `kept`, the fields of `--keep`, are JSON text. */
const COLUMNS: Record<string, DataType> = {
  id: new Utf8(),
  group: new Utf8(),
  task: new Utf8(),
  step: new Int64(),
  run: new Utf8(),
  reward: new Float64(),
  advantage: new Float64(),
  correct: new Bool(),
  group_size: new Int64(),
  closed_by: new Utf8(),
  flat: new Bool(),
  late: new Bool(),
  scores: new Utf8(),
  kept: new Utf8(),
  cursor: new Utf8(),
};
const FIELDS = Object.entries(COLUMNS).map(([name, type]) => new Field(name, type, true));
const SCHEMA = new Schema(FIELDS);
const END_OF_STREAM = Buffer.from([255, 255, 255, 255, 0, 0, 0, 0]);

/** A row, and the cursor of its group if a server delivered it. */
export type Delivered = readonly [row: Row, cursor?: string];

/** The schema at once, and then a record batch for each list of rows. */
export async function* arrowStream(batches: AsyncIterable<Delivered[]>): AsyncGenerator<Uint8Array> {
  const opening = encode([]);
  yield opening;
  for await (const rows of batches) yield encode([recordBatch(rows)]).subarray(opening.length);
  yield END_OF_STREAM;
}

/** The schema and the batches, without the end of the stream. */
function encode(batches: RecordBatch[]): Uint8Array {
  const writer = new RecordBatchStreamWriter().reset(undefined, SCHEMA);
  for (const batch of batches) writer.write(batch);
  return writer.finish().toUint8Array(true).subarray(0, -END_OF_STREAM.length);
}

function recordBatch(rows: Delivered[]): RecordBatch {
  const cells = rows.map(cellsOf);
  const children = FIELDS.flatMap(({ name, type }) => {
    const values = cells.map((row) => row[name] ?? null);
    return vectorFromArray(values, type).data;
  });
  return new RecordBatch(SCHEMA, makeData({ type: new Struct(FIELDS), length: rows.length, children }));
}

function cellsOf([row, cursor]: Delivered): Record<string, unknown> {
  const { id, group, task, step, reward, advantage, correct, group_size, closed_by, flat, late, scores, ...rest } = row;
  const { run, ...others } = rest;
  const kept = typeof run === "string" ? others : rest;
  return {
    ...{ id, group, task, reward, advantage, correct, closed_by, flat, cursor },
    run: typeof run === "string" ? run : undefined,
    step: step === undefined ? undefined : BigInt(step),
    group_size: group_size === undefined ? undefined : BigInt(group_size),
    late: late ?? false,
    scores: stringifyJson(scores),
    kept: Object.keys(kept).length > 0 ? stringifyJson(kept) : undefined,
  };
}
