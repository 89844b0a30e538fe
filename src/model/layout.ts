// How a batch's bytes hold its records. Plain data, so that it can cross threads.

import type { Json } from "../util/json.js";
import type { FieldMap } from "./plan.js";
export type Layout = JsonLayout | CsvLayout | ArrowLayout;

/** Where each record lies. Without `starts`, each begins where the last one ended. */
export interface Extents {
  starts?: ArrayLike<number>;
  ends: ArrayLike<number>;
}

export interface JsonLayout extends Extents {
  format: "json";
  /** Whether records may begin with raw texts. */
  raw?: boolean;
}

export interface CsvLayout extends Extents, Dialect {
  format: "csv";
  header: string[];
}

export interface Dialect {
  delimiter: string;
  /** Whether spaces follow the delimiter, which are then no part of a cell. */
  padded: boolean;
}

/** Some rows of one record batch. */
export interface ArrowLayout {
  format: "arrow";
  frame: Frame;
  firstRow: number;
  rows: number;
  /** About how many of the frame's bytes belong to these rows. */
  bytes: number;
}

/** An Arrow record batch, and all that it cannot be read without. */
export interface Frame {
  columns: ArrowColumn[];
  body: ArrowBody;
  /** By id. A dictionary comes in several bodies if it was added to. */
  dictionaries: Map<number, ArrowBody[]>;
}

/** The buffers of a record batch or a dictionary, uncompressed. The lists follow the columns, depth first. */
export interface ArrowBody {
  /** In shared memory. */
  bytes: Uint8Array;
  rows: number;
  nodes: { length: number; nullCount: number }[];
  buffers: { offset: number; length: number }[];
  /** For each column of views, how many buffers they point into. */
  viewBuffers: number[];
}

export interface ArrowColumn {
  name: string;
  type: ArrowType;
  children: ArrowColumn[];
  /** Whether its texts are JSON, which stands for their values. */
  isJson: boolean;
}

/** `width` is in bytes: of a value, or of an offset where values vary in length. */
export type ArrowType =
  | { kind: "null" | "bool" | "struct" }
  | { kind: "int"; width: number; signed: boolean }
  | { kind: "instant"; width: number; toMs: [times: number, over: number] }
  | { kind: "float" | "fixed-bytes" | "list" | "map"; width: number }
  | { kind: "decimal"; width: number; scale: number }
  | { kind: "text"; width: number; binary: boolean }
  | { kind: "view"; binary: boolean }
  | { kind: "fixed-list"; size: number }
  | { kind: "dictionary"; id: number; width: number; signed: boolean; values: ArrowColumn };

/** Arrow's sizes say little of what its rows hold once decoded. */
const MAX_ARROW_ROWS = 1024;

/** The rows of a frame, from `firstRow`, that make a batch of about `wantedBytes`. */
export function shareOf(frame: Frame, firstRow: number, wantedBytes: number): ArrowLayout {
  const { body, dictionaries } = frame;
  const bytesPerRow = (bodies: ArrowBody[]): number =>
    bodies.reduce((most, { bytes, rows }) => Math.max(most, bytes.length / Math.max(rows, 1)), 0);
  const rowBytes = [[body], ...dictionaries.values()].reduce((sum, bodies) => sum + bytesPerRow(bodies), 1);
  const rows = Math.min(body.rows - firstRow, Math.ceil(wantedBytes / rowBytes), MAX_ARROW_ROWS);
  return { format: "arrow", frame, firstRow, rows, bytes: rowBytes * rows };
}

/** A batch's records, by their index in it. */
export interface Records {
  count: number;
  /** Throws for one that cannot be read. */
  read(index: number): Json;
  /** The record as it came, if that was text. */
  text(index: number): string | undefined;
  /** Whether that text is JSON. */
  isJson: boolean;
}

export interface RecordRules {
  map: FieldMap;
  maxLineBytes: number;
}
