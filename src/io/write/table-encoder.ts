// Turns rows in JSON Lines into a file of Arrow or Parquet, a part at a time.

import type { Row } from "../../model/output.js";
import type { Columns } from "../../records/columns.js";
import { type Cells, cellsOf, ROW_COLUMNS } from "../../records/columns.js";
import { asBuffer } from "../../util/bytes.js";
import { parseJson } from "../../util/json.js";
import type { TableEncoder, TableFormat } from "./output-format.js";

/** A record batch or a row group holds about this much of the rows' JSON. */
export const PART_BYTES = 2 ** 23;

export async function cellEncoder(format: TableFormat, columns: Columns): Promise<TableEncoder<Cells[]>> {
  return format === "parquet"
    ? (await import("../parquet/writer.js")).parquetEncoder(columns)
    : (await import("../arrow/writer.js")).arrowEncoder(format === "arrow-file", columns);
}

export async function tableEncoder(format: TableFormat): Promise<TableEncoder> {
  const parts = await cellEncoder(format, ROW_COLUMNS);
  const waiting: Cells[] = [];
  let bytes = 0;
  const flush = (): Uint8Array[] => {
    bytes = 0;
    return waiting.length === 0 ? [] : parts.add(waiting.splice(0));
  };
  return {
    add(lines) {
      for (const line of asBuffer(lines).toString().split("\n")) {
        if (line !== "") waiting.push(cellsOf(parseJson(line) as unknown as Row));
      }
      bytes += lines.length;
      return bytes < PART_BYTES ? [] : flush();
    },
    end: () => [...flush(), ...parts.end()],
  };
}
