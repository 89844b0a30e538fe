// A list of flat records, in the format that its file's name asks for.

import type { Stats } from "node:fs";
import type { Cells, Columns } from "../../records/columns.js";
import { sumOf } from "../../util/lists.js";
import { outputFormat, type TableEncoder } from "./output-format.js";
import { cellEncoder, PART_BYTES } from "./table-encoder.js";
import { WholeFile } from "./whole-file.js";

/** A spreadsheet would run such a cell, so it gets an apostrophe in front. A plain number is harmless. */
const FORMULA = /^(?![+-]\d+(?:\.\d+)?$)(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

export class ListFile {
  readonly #file: WholeFile;
  readonly #encoder: TableEncoder<Cells[]>;
  readonly #waiting: Cells[] = [];
  #bytes = 0;

  static async open(path: string, columns: Columns, inUse: Stats[]): Promise<ListFile> {
    const encoder = await encoderFor(path, columns);
    return new ListFile(new WholeFile(path, inUse), encoder);
  }

  private constructor(file: WholeFile, encoder: TableEncoder<Cells[]>) {
    this.#file = file;
    this.#encoder = encoder;
  }

  /** Tells whether the file has room for more at once. */
  add(row: Cells): boolean {
    this.#waiting.push(row);
    this.#bytes += sumOf(Object.values(row), (cell) => (typeof cell === "string" ? cell.length : 8));
    if (this.#bytes >= PART_BYTES) this.#writeWaiting();
    return !this.#file.isFull;
  }

  flush(): Promise<void> {
    return this.#file.flush();
  }

  close(): Promise<void> {
    this.#writeWaiting();
    for (const bytes of this.#encoder.end()) this.#file.write(bytes);
    return this.#file.close();
  }

  #writeWaiting(): void {
    this.#bytes = 0;
    if (this.#waiting.length > 0)
      for (const bytes of this.#encoder.add(this.#waiting.splice(0))) this.#file.write(bytes);
  }
}

async function encoderFor(path: string, columns: Columns): Promise<TableEncoder<Cells[]>> {
  const names = Object.keys(columns);
  if (/\.[ct]sv$/i.test(path)) return csvEncoder(names, /\.tsv$/i.test(path) ? "\t" : ",");
  const format = outputFormat(path);
  if (format === "lines") {
    const lineOf = (row: Cells): string =>
      `${JSON.stringify(Object.fromEntries(names.map((name) => [name, row[name] ?? null])))}\n`;
    return { add: (rows) => [Buffer.from(rows.map(lineOf).join(""))], end: () => [] };
  }
  const table = await cellEncoder(format, columns);
  const integers = names.filter((name) => columns[name] === "integer");
  const typed = (row: Cells): Cells => {
    for (const name of integers) if (typeof row[name] === "number") row[name] = BigInt(row[name]);
    return row;
  };
  return { add: (rows) => table.add(rows.map(typed)), end: () => table.end() };
}

async function csvEncoder(names: string[], delimiter: string): Promise<TableEncoder<Cells[]>> {
  const { default: Papa } = await import("papaparse");
  // Some spreadsheets also part cells at a semicolon.
  const options = { delimiter, escapeFormulae: FORMULA, quotes: (cell: unknown) => /[;,\t]/.test(String(cell)) };
  const encoded = (rows: unknown[][]): Buffer => Buffer.from(`${Papa.unparse(rows, options)}\r\n`);
  const header = [encoded([names])];
  return {
    add: (rows) => [...header.splice(0), encoded(rows.map((row) => names.map((name) => row[name])))],
    end: () => header,
  };
}
