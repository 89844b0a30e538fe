// One leaf column of one row group, read a page at a time. hyparquet decodes the pages; its own readers would hold the
// whole row group, and pandas puts a million rows in one.
import type { ColumnChunk as ChunkMetadata, CompressionCodec, Compressors, DecodedArray, SchemaTree } from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { getMaxDefinitionLevel, isFlatColumn } from "hyparquet/src/schema.js";
import type { AsyncPages, ColumnDecoder, Levels, PageHeader } from "hyparquet/src/types.js";
import { messageOf, RecordError } from "../../util/errors.js";
import { type Codec, decompressor } from "../read/codecs.js";
import { BlockTooLarge } from "../read/cutting.js";
import { type Decoding, decodingOf } from "./values.js";

/** What the chunks of a row group share. */
export interface ChunkContext {
  root: SchemaTree;
  compressors: Compressors;
  read(position: number, length: number): Buffer;
  maxBytes: number;
  /** What their pages take now. */
  held: number;
}

const CODECS: Partial<Record<CompressionCodec, Codec>> = {
  SNAPPY: "snappy",
  GZIP: "gzip",
  BROTLI: "brotli",
  ZSTD: "zstd",
  LZ4_RAW: "lz4-block",
};
/** A header states no length of its own. It is short, unless it has statistics of long texts. */
const HEADER_WINDOWS = [2 ** 12, 2 ** 16, 2 ** 25];
const VALUE_BYTES = 8;
const NO_LEVELS = new Uint8Array();

export async function compressorsFor(used: (CompressionCodec | undefined)[]): Promise<Compressors> {
  const compressors: Compressors = {};
  for (const name of new Set(used)) {
    if (name === undefined || name === "UNCOMPRESSED") continue;
    const codec = CODECS[name];
    if (codec === undefined) throw new RecordError(`its codec ${name} cannot be read; write it with snappy or zstd`);
    const decompress = await decompressor(codec);
    compressors[name] = (source, length) => {
      const page = Buffer.allocUnsafeSlow(length);
      decompress(source, page);
      return page;
    };
  }
  return compressors;
}

export class ColumnChunk {
  readonly path: string[];
  /** Its values are then its rows, nulls included, and it has no levels. */
  readonly isFlat: boolean;
  readonly #context: ChunkContext;
  readonly #decoder: ColumnDecoder;
  readonly #decoding: Decoding;
  readonly #maxDefinition: number;
  readonly #end: number;
  #position: number;
  #dictionary: DecodedArray | undefined;
  /** What is decoded, from `#level` and `#value` on. */
  #values: unknown[] = [];
  #definitions: Levels = NO_LEVELS;
  #repetitions: Levels = NO_LEVELS;
  #level = 0;
  #value = 0;
  /** How many rows begin there. */
  #rows = 0;
  #pageBytes = 0;

  constructor({ meta_data: metadata, file_path }: ChunkMetadata, context: ChunkContext) {
    if (metadata === undefined || file_path) throw new Error("its columns are encrypted, or in other files");
    const { path_in_schema: path, type, codec, dictionary_page_offset, data_page_offset } = metadata;
    const schemaPath = [context.root];
    for (const name of path) {
      const child = schemaPath.at(-1)?.children.find(({ element }) => element.name === name);
      if (child === undefined) throw new Error(`the column ${path.join(".")} is not in its schema`);
      schemaPath.push(child);
    }
    this.path = path;
    this.isFlat = isFlatColumn(schemaPath);
    this.#context = context;
    this.#decoding = decodingOf((schemaPath.at(-1) as SchemaTree).element);
    this.#decoder = { ...this.#decoding.options, pathInSchema: path, type, schemaPath, codec, ...context };
    this.#maxDefinition = getMaxDefinitionLevel(schemaPath);
    this.#position = Number(dictionary_page_offset || data_page_offset);
    this.#end = this.#position + Number(metadata.total_compressed_size);
  }

  /** How many whole rows can be taken. It reads on until there is one, so 0 is the end. */
  rowsReady(): number {
    // The last list on a page may go on in the next.
    const whole = (): number =>
      this.#repetitions.length > 0 && this.#position < this.#end ? this.#rows - 1 : this.#rows;
    try {
      while (whole() <= 0 && this.#position < this.#end) this.#readPage();
    } catch (error) {
      throw error instanceof BlockTooLarge ? error : new Error(`in ${this.path.join(".")}: ${messageOf(error)}`);
    }
    return whole();
  }

  take(rows: number): AsyncPages {
    const [definitions, repetitions, firstLevel, firstValue] = [
      this.#definitions,
      this.#repetitions,
      this.#level,
      this.#value,
    ];
    if (definitions.length === 0) this.#value += rows;
    else {
      for (let row = 0; row < rows; row++) {
        do if (definitions[this.#level++] === this.#maxDefinition) this.#value++;
        while (repetitions[this.#level]);
      }
    }
    if (this.#value > this.#values.length) throw new Error(`a page of ${this.path.join(".")} lacks values`);
    this.#rows -= rows;
    return {
      skipped: 0,
      data: [this.#values.slice(firstValue, this.#value)],
      definitionLevels: definitions.subarray(firstLevel, this.#level),
      repetitionLevels: repetitions.subarray(firstLevel, this.#level),
    };
  }

  #readPage(): void {
    const header = this.#readHeader();
    const { compressed_page_size: stored, uncompressed_page_size: size } = header;
    const count = (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)?.num_values;
    if (!(stored >= 0 && size >= 0 && this.#position + stored <= this.#end && count !== undefined && count >= 0)) {
      throw new Error(`the page at byte ${this.#position} is damaged`);
    }
    const isDictionary = header.type === "DICTIONARY_PAGE";
    this.#hold(Math.max(stored, size) + VALUE_BYTES * count, isDictionary);
    const bytes = this.#context.read(this.#position, stored);
    this.#position += stored;
    const page = readPage(cursorOn(bytes), header, this.#decoder, this.#dictionary, 0);
    const { data = [], definitionLevels = NO_LEVELS, repetitionLevels = NO_LEVELS } = page;
    if (isDictionary) {
      this.#dictionary = this.#decoding.dictionary(data, this.#decoder);
      return;
    }
    this.#values = this.#values.slice(this.#value).concat(this.#decoding.values(data));
    this.#definitions = joined(this.#definitions.subarray(this.#level), definitionLevels);
    this.#repetitions = joined(this.#repetitions.subarray(this.#level), repetitionLevels);
    this.#level = this.#value = 0;
    if (repetitionLevels.length === 0) this.#rows += definitionLevels.length || data.length;
    else for (const level of repetitionLevels) if (level === 0) this.#rows++;
  }

  #readHeader(): PageHeader {
    const left = this.#end - this.#position;
    for (const window of HEADER_WINDOWS) {
      const cursor = cursorOn(this.#context.read(this.#position, Math.min(window, left)));
      try {
        const header = parquetHeader(cursor);
        if (cursor.offset >= window) continue;
        this.#position += cursor.offset;
        return header;
      } catch {
        if (window >= left) break;
      }
    }
    throw new Error(`the page at byte ${this.#position} is damaged`);
  }

  /** Counts a page before it is read. It takes the place of the last one, unless that was only a part of one row. */
  #hold(bytes: number, isDictionary: boolean): void {
    const context = this.#context;
    const freed = isDictionary || (this.#rows > 0 && this.#level === 0) ? 0 : this.#pageBytes;
    context.held += bytes - freed;
    if (!isDictionary) this.#pageBytes += bytes - freed;
    if (context.held > context.maxBytes)
      throw new BlockTooLarge("a page of each column", context.held, context.maxBytes);
  }
}

function cursorOn({ buffer, byteOffset, length }: Buffer): { view: DataView; offset: number } {
  return { view: new DataView(buffer, byteOffset, length), offset: 0 };
}

function joined(first: Levels, second: Levels): Levels {
  if (first.length === 0) return second;
  const both = new (second instanceof Uint32Array ? Uint32Array : Uint8Array)(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}
