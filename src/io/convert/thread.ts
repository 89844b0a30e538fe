// The entry point of a converter's thread.
import { workerData } from "node:worker_threads";
import { expose } from "comlink";
import type { ParquetSource } from "../parquet/lines.js";
import type { TableEncoder, TableFormat } from "../write/output-format.js";

let fill: ((into: Uint8Array) => Promise<number>) | undefined;
let encoder: TableEncoder | undefined;

const conversions = {
  async openParquet(source: ParquetSource): Promise<void> {
    fill = await (await import("../parquet/lines.js")).parquetLines(source);
  },
  /** Puts the next JSON Lines in shared memory, and returns their length. */
  async readParquet(into: Uint8Array): Promise<number> {
    const length = (await fill?.(into)) ?? 0;
    if (length === 0) fill = undefined;
    return length;
  },
  async beginTable(format: TableFormat): Promise<void> {
    encoder = await (await import("../write/table-encoder.js")).tableEncoder(format);
  },
  /** Takes whole lines, and returns as much more of the file as is ready. */
  addRows: (lines: Uint8Array): Uint8Array[] => encoder?.add(lines) ?? [],
  endTable: (): Uint8Array[] => encoder?.end() ?? [],
};

export type Conversions = typeof conversions;

expose(conversions, workerData);
