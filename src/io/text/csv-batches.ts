// Finds the header of CSV or TSV and where its rows end, without splitting them.

import type { Batch, Refused } from "../../model/batch.js";
import type { Dialect } from "../../model/layout.js";
import type { FieldMap, FieldName } from "../../model/plan.js";
import { columnKeys, fieldOfHeader } from "../../records/columns.js";
import { NEWLINE, pastMark, QUOTE, RETURN, SPACE, TAB } from "../../util/bytes.js";
import { unlessFails } from "../../util/errors.js";
import type { Cutting } from "../read/cutting.js";
import type { ByteReader } from "../read/readers.js";
import { cellSplitter } from "./csv-records.js";
import type { Scanner, TextSource } from "./record-cutter.js";
import { RecordCutter } from "./record-cutter.js";

export interface Header extends Dialect {
  names: string[];
  /** Whether it names a prompt, a completion or a reference, which a title seldom does. */
  certain: boolean;
  /** How many different fields it names. */
  fields: number;
  /** Whether it names so many that no later line need be looked at. */
  conclusive: boolean;
}

const DELIMITERS = [",", ";", "\t", "|"];
const CONTENT: FieldName[] = ["prompt", "completion", "reference"];
const PLAIN_NAME = /^[\p{L}_][\p{L}\p{N}_ .:/-]{0,60}$|^$/u;
const LOG_LINE = /(?<!Unnamed): |[=[]/;

/** What a line would be as a header, unless it cannot be one. */
export function headerIn(line: string, map: FieldMap): Header | undefined {
  const fieldOf = fieldOfHeader(map);
  const readings = DELIMITERS.flatMap((delimiter): Header[] => {
    const dialect = { delimiter, padded: line.replace(/"[^"]*"/g, "_").includes(`${delimiter} `) };
    const names = unlessFails(() => cellSplitter(dialect)(line));
    if (names === undefined) return [];
    const named = new Set(names.flatMap((name) => fieldOf(name) ?? []));
    const certain = names.length > 1 && CONTENT.some((field) => named.has(field));
    // A title of keys and values names a field in half of its cells at most.
    const namesEnough = named.size > 1 && (named.has("completion") || 2 * named.size > names.length);
    const conclusive = certain && namesEnough && !LOG_LINE.test(line);
    return [{ ...dialect, names, certain, fields: named.size, conclusive }];
  });
  const best = readings.toSorted((a, b) => Number(b.certain) - Number(a.certain) || b.names.length - a.names.length)[0];
  if (best === undefined || best.certain) return best;
  if (best.names.length === 1) return fieldOf(line) === "completion" ? best : undefined;
  return !best.padded && best.names.every((name) => PLAIN_NAME.test(name)) ? best : undefined;
}

export function isRowOf(header: Header, line: string): boolean {
  const cells = unlessFails(() => cellSplitter(header)(line));
  const needed = header.names.findLastIndex((name) => name !== "") + 1;
  return cells !== undefined && cells.length >= needed && cells.slice(needed).every((cell) => cell.trim() === "");
}

/** Whether a line ends within a quoted cell. */
export function opensCell(line: string, header: Header): boolean {
  return new RowScanner(header, NEWLINE).next(Buffer.from(`${line}\n`), 0) < 0;
}

/** `reader` is at the header's own line, which is `firstLine`. */
export function csvBatches(
  reader: ByteReader,
  header: Header,
  start: { firstLine: number; newline: number },
  cutting: Cutting,
): AsyncGenerator<Batch | Refused> {
  const { names, delimiter, padded } = header;
  // A fault in the header is one error, and not a rejection for each row.
  columnKeys(names, cutting.options.map);
  const scanner = new RowScanner(header, start.newline);
  const text: TextSource = { read: (into) => reader.read(into), firstLine: start.firstLine };
  return new RecordCutter(text, scanner, { format: "csv", header: names, delimiter, padded }, cutting).batches();
}

/** A quote opens a cell only at its start, so one in the middle of unquoted text costs nothing. */
class RowScanner implements Scanner {
  readonly newline: number;
  readonly #delimiter: number;
  readonly #padded: boolean;
  readonly #oneColumn: boolean;
  #state: "cell start" | "plain" | "quoted" = "cell start";
  #header: Buffer | undefined;

  constructor({ names, delimiter, padded }: Header, newline: number) {
    this.#oneColumn = names.length === 1;
    this.#delimiter = delimiter.charCodeAt(0);
    this.#padded = padded;
    this.newline = newline;
  }

  next(bytes: Buffer, from: number): number {
    for (let at = from; at < bytes.length; at++) {
      if (this.#state === "quoted") {
        at = bytes.indexOf(QUOTE, at);
        if (at < 0) break;
        // As at the start of a cell, another quote goes back in: that is how a doubled one is passed.
        this.#state = "cell start";
        continue;
      }
      const byte = bytes[at];
      if (byte === this.newline || byte === this.#delimiter) this.#state = "cell start";
      else if (byte === QUOTE && this.#state === "cell start") this.#state = "quoted";
      else if (!(this.#padded && byte === SPACE)) this.#state = "plain";
      if (byte === this.newline) return at;
    }
    return -1;
  }

  /** Leaves out empty rows and the header, which comes again where files were joined. */
  trim(bytes: Buffer, from: number, stop: number): [number, number] | undefined {
    const start = pastMark(bytes, from);
    const end = bytes[stop - 1] === RETURN && stop > start ? stop - 1 : stop;
    this.#header ??= Buffer.from(bytes.subarray(start, end));
    if (end - start === this.#header.length && this.#header.compare(bytes, start, end) === 0) return undefined;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      // In a lone column, "" is how writers tell an empty cell from an empty row.
      const isContent = byte === QUOTE ? this.#oneColumn : byte !== this.#delimiter && byte !== SPACE && byte !== TAB;
      if (isContent) return [start, end];
    }
    return undefined;
  }
}
