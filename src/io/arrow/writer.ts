// Rows as Arrow IPC.

import {
  AsyncByteQueue,
  Bool,
  type DataType,
  Field,
  Float64,
  Int64,
  makeData,
  RecordBatch,
  RecordBatchFileWriter,
  RecordBatchStreamWriter,
  Schema,
  Struct,
  Utf8,
  vectorFromArray,
} from "apache-arrow";
import type { Row } from "../../model/output.js";
import type { Columns } from "../../records/columns.js";
import { type Cells, type ColumnKind, cellsOf, ROW_COLUMNS } from "../../records/columns.js";
import type { TableEncoder } from "../write/output-format.js";

const TYPES: Record<ColumnKind, DataType> = {
  text: new Utf8(),
  integer: new Int64(),
  float: new Float64(),
  boolean: new Bool(),
};

/** A row, and the cursor of its group if a server delivered it. */
export type Delivered = readonly [row: Row, cursor?: string];

/** The schema at once, and then a record batch for each list of rows. */
export async function* arrowStream(batches: AsyncIterable<Delivered[]>): AsyncGenerator<Uint8Array> {
  const encoder = arrowEncoder(false);
  yield Buffer.concat(encoder.add([]));
  for await (const rows of batches) yield Buffer.concat(encoder.add(rows.map((row) => cellsOf(...row))));
  yield Buffer.concat(encoder.end());
}

/** Writes a record batch for each list of rows, in the file format or else as a stream. */
export function arrowEncoder(asFile: boolean, columns: Columns = ROW_COLUMNS): TableEncoder<Cells[]> {
  const schema = new Schema(Object.entries(columns).map(([name, kind]) => new Field(name, TYPES[kind], true)));
  const sink = new Written();
  const writer = new (asFile ? RecordBatchFileWriter : RecordBatchStreamWriter)().reset(sink, schema);
  return {
    add(rows) {
      if (rows.length > 0) writer.write(recordBatch(rows, schema));
      return sink.chunks.splice(0);
    },
    end() {
      writer.finish();
      return sink.chunks.splice(0);
    },
  };
}

/** The library's own queue gives its bytes up only once it has been closed, or asynchronously. */
class Written extends AsyncByteQueue {
  readonly chunks: Uint8Array[] = [];

  override write(chunk: Uint8Array): void {
    this.chunks.push(chunk);
  }
}

function recordBatch(rows: Cells[], schema: Schema): RecordBatch {
  const children = schema.fields.flatMap(({ name, type }) => {
    const values = rows.map((row) => row[name] ?? null);
    return vectorFromArray(values, type).data;
  });
  return new RecordBatch(schema, makeData({ type: new Struct(schema.fields), length: rows.length, children }));
}
