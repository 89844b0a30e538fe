// Rows as Parquet.

import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import type { Columns } from "../../records/columns.js";
import { type Cells, type ColumnKind, ROW_COLUMNS } from "../../records/columns.js";
import type { TableEncoder } from "../write/output-format.js";

const TYPES: Record<ColumnKind, Omit<SchemaElement, "name">> = {
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  integer: { type: "INT64" },
  float: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
};

/** Writes a row group for each list of rows. */
export function parquetEncoder(kinds: Columns = ROW_COLUMNS): TableEncoder<Cells[]> {
  const columns = Object.entries(kinds).map(
    ([name, kind]): SchemaElement => ({ name, repetition_type: "OPTIONAL", ...TYPES[kind] }),
  );
  const writer = new ByteWriter();
  const parquet = new ParquetWriter({ writer, schema: [{ name: "root", num_children: columns.length }, ...columns] });
  const drain = (): Uint8Array[] => {
    const bytes = writer.getBytes().slice();
    writer.index = 0;
    return [bytes];
  };
  return {
    add(rows) {
      const columnData = columns.map(({ name }) => ({ name, data: rows.map((row) => row[name] ?? null) }));
      parquet.write({ columnData, rowGroupSize: rows.length });
      return drain();
    },
    end() {
      parquet.finish();
      return drain();
    },
  };
}
