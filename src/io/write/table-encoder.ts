// Turns rows in JSON Lines into a file of Arrow or Parquet, a part at a time.

import type { Row } from "../../model/rollout.js";
import { type Cells, cellsOf } from "../../records/columns.js";
import { asBuffer } from "../../util/bytes.js";
import { parseJson } from "../../util/json.js";

export type TableFormat = "arrow-file" | "arrow-stream" | "parquet";

/** Each call returns the bytes that come next in the file. */
export interface TableEncoder<Rows = Uint8Array> {
  add(rows: Rows): Uint8Array[];
  end(): Uint8Array[];
}

/** A record batch or a row group holds about this much of the rows' JSON. */
const PART_BYTES = 2 ** 23;

export async function tableEncoder(format: TableFormat): Promise<TableEncoder> {
  const parts =
    format === "parquet"
      ? (await import("../parquet/writer.js")).parquetEncoder()
      : (await import("../arrow/writer.js")).arrowEncoder(format === "arrow-file");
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
