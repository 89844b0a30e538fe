// The rows of a Parquet file as JSON Lines. It holds a page of each column, so the size of a row group does not matter.
import { readSync } from "node:fs";
import { type FileMetaData, parquetMetadata, parquetSchema, type SchemaTree } from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import type { FieldMap } from "../../model/plan.js";
import { columnKeys, holdsRows, rowOf } from "../../records/columns.js";
import { asBuffer, NEWLINE } from "../../util/bytes.js";
import { messageOf, RecordError } from "../../util/errors.js";
import { type Json, type JsonObject, setKey, stringifyExactly } from "../../util/json.js";
import { sumOf } from "../../util/lists.js";
import { BlockTooLarge } from "../read/cutting.js";
import { type ChunkContext, ColumnChunk, compressorsFor } from "./chunk.js";
import { PARSERS } from "./values.js";

export interface ParquetSource {
  fd: number;
  size: number;
  map: FieldMap;
  maxBlockBytes: number;
}

const MAGIC = "PAR1";
const ROWS_AT_ONCE = 256;

/** Returns a function that puts the next bytes in a buffer, and says how many. */
export async function parquetLines(source: ParquetSource): Promise<(into: Uint8Array) => Promise<number>> {
  const metadata = explained(() => metadataOf(source));
  const codecs = metadata.row_groups.flatMap(({ columns }) => columns.map(({ meta_data }) => meta_data?.codec));
  const lines = linesOf(source, metadata, await compressorsFor(codecs));
  let rest: Buffer = Buffer.alloc(0);
  let failure: { error: unknown } | undefined;
  return async (memory) => {
    const into = asBuffer(memory);
    let length = rest.copy(into);
    rest = rest.subarray(length);
    while (length < into.length && failure === undefined) {
      try {
        const { done, value: line } = explained(() => lines.next());
        if (done) break;
        // A UTF-16 unit takes at most three bytes.
        if (3 * line.length < into.length - length) {
          length += into.write(line, length);
          into[length++] = NEWLINE;
        } else {
          const bytes = Buffer.from(`${line}\n`);
          rest = bytes.subarray(bytes.copy(into, length));
          length += bytes.length - rest.length;
        }
      } catch (error) {
        failure = { error };
      }
    }
    // The rows before a fault are good, so they go first.
    if (length === 0 && failure !== undefined) throw failure.error;
    return length;
  };
}

function metadataOf({ fd, size, maxBlockBytes }: ParquetSource): FileMetaData {
  const end = readExactly(fd, Math.max(size - 8, 0), Math.min(size, 8));
  if (size < 12 || end.toString("latin1", 4) !== MAGIC) {
    throw new Error("it is cut short, or still being written: its footer is missing");
  }
  const length = end.readUInt32LE(0) + 8;
  if (length > size) throw new Error(`its footer claims ${length} bytes`);
  if (length > maxBlockBytes) throw new BlockTooLarge("its footer", length, maxBlockBytes);
  return parquetMetadata(readExactly(fd, size - length, length), { geoparquet: false });
}

function* linesOf(
  { fd, map, maxBlockBytes }: ParquetSource,
  metadata: FileMetaData,
  compressors: ChunkContext["compressors"],
): Generator<string, void> {
  const root = parquetSchema(metadata);
  const keys = columnKeys(
    root.children.map(({ element }) => element.name),
    map,
  );
  const shape = holdsRows(keys) ? rowOf : (record: JsonObject) => record;
  const stated = sumOf(metadata.row_groups, ({ num_rows }) => Number(num_rows));
  if (stated !== Number(metadata.num_rows)) throw new Error("its row groups do not add up to its count of rows");

  let row = 0;
  for (const group of metadata.row_groups) {
    const read = (position: number, length: number): Buffer => readExactly(fd, position, length);
    const context: ChunkContext = { root, compressors, read, maxBytes: maxBlockBytes, held: 0 };
    const chunks = group.columns.map((column) => new ColumnChunk(column, context));
    const columns = root.children.flatMap((schema, at) => {
      const [key, leaves] = [keys[at], chunks.filter(({ path }) => path[0] === schema.element.name)];
      return key === undefined ? [] : [{ key, schema, leaves }];
    });
    const used = columns.flatMap(({ leaves }) => leaves);

    for (let left = Number(group.num_rows); left > 0; ) {
      const count = used.reduce((least, leaf) => Math.min(least, leaf.rowsReady()), Math.min(left, ROWS_AT_ONCE));
      if (count === 0) throw new Error(`a column ends at row ${row}, before the others`);
      const values = columns.map(({ schema, leaves }) => valuesOf(schema, leaves, count));
      for (let index = 0; index < count; index++) {
        const record: JsonObject = {};
        for (const [at, { key }] of columns.entries()) setKey(record, key, values[at]?.[index] as Json);
        yield lineOf(shape(record), ++row, maxBlockBytes);
      }
      left -= count;
    }
    if (used.some((leaf) => leaf.rowsReady() > 0)) throw new Error(`a column goes on past row ${row}`);
  }
}

function valuesOf(schema: SchemaTree, leaves: ColumnChunk[], count: number): ArrayLike<unknown> {
  const [first] = leaves;
  if (first?.isFlat) return first.take(count).data[0] ?? [];
  return assembleColumn(
    schema,
    new Map(leaves.map((leaf) => [leaf.path.join("."), leaf.take(count)])),
    PARSERS,
    0,
    count,
  );
}

/** A row can name one long entry of a dictionary millions of times, so it is measured before it is written out. */
function lineOf(record: JsonObject, row: number, maxBytes: number): string {
  let inexact = false;
  const measure = (value: unknown): number => {
    if (typeof value === "string") return value.length;
    inexact ||= typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
    return typeof value === "object" && value !== null ? sumOf(Object.values(value), measure) + 2 : 2;
  };
  const bytes = measure(record);
  if (bytes > maxBytes) throw new BlockTooLarge(`row ${row}`, bytes, maxBytes);
  return inexact ? stringifyExactly(record) : JSON.stringify(record);
}

function readExactly(fd: number, position: number, length: number): Buffer {
  // Memory of its own, so that a damaged length cannot reach other bytes.
  const bytes = Buffer.allocUnsafeSlow(length);
  for (let filled = 0; filled < length; ) {
    const count = readSync(fd, bytes, filled, length - filled, position + filled);
    if (count === 0) throw new Error(`it is cut short at byte ${position + filled}`);
    filled += count;
  }
  return bytes;
}

function explained<Value>(step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    if (error instanceof BlockTooLarge || error instanceof RecordError) throw error;
    throw new Error(`not valid Parquet: ${messageOf(error)}`);
  }
}
