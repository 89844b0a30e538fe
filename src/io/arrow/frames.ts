// Puts the record batches of Arrow IPC in shared memory, going by their headers alone. Workers read the columns.
import { CompressionType } from "apache-arrow/fb/compression-type";
import type { RecordBatch } from "apache-arrow/ipc/metadata/message";
import type { ArrowBody, Frame } from "../../model/layout.js";
import { messageOf, RecordError } from "../../util/errors.js";
import { sumOf } from "../../util/lists.js";
import { decompressor } from "../read/codecs.js";
import { bytesAt, type ReadAt, type Seekable } from "../read/seekable.js";
import { decodeFooter, decodeHeader, type Header } from "./headers.js";

/** Where bodies go. Both throw a `RangeError` for more than they allow. */
export interface FrameMemory {
  /** Shared memory for a record batch. */
  batch(bytes: number): Buffer;
  /** Shared memory for a dictionary, which joins `inForce` bytes of others. */
  dictionary(bytes: number, inForce: number): Buffer;
  /** Any memory, needed only until the next message. */
  compressed(bytes: number): Buffer;
}

/** A message whose body is still to be read. */
interface Headed {
  message: Header;
  at: number;
  bodyAt: number;
}

const FILE_MAGIC = "ARROW1";
const CONTINUATION = -1;
/** Headers are decoded on the main thread, and every batch travels with all its dictionaries. */
const MAX_HEADER_BYTES = 2 ** 20;
const MAX_FOOTER_BYTES = 2 ** 26;
const MAX_DICTIONARY_MESSAGES = 1024;
/** A compressed buffer begins with its length, or with this if compressing did not pay. */
const LEFT_AS_IT_WAS = -1;

export function isArrowFile(start: Buffer): boolean {
  return start.toString("latin1", 0, FILE_MAGIC.length) === FILE_MAGIC;
}

/** The stream format, read in order. Unless it `mustEnd` with its marker, the end of the bytes will do. */
export async function* streamFrames(read: ReadAt, memory: FrameMemory, mustEnd: boolean): AsyncGenerator<Frame> {
  let framer: Framer | undefined;
  let at = 0;
  let next = await headerAt(read, at);
  for (; typeof next === "object"; next = await headerAt(read, at)) {
    if (framer !== undefined) yield* framer.add(next);
    else if (next.message.kind === "schema") framer = new Framer(next.message.columns, read, memory);
    else throw invalid("it does not begin with a schema");
    at = next.bodyAt + next.message.bodyLength;
  }
  if (framer === undefined) throw invalid("it has no schema");
  if (next === "no more" && mustEnd) throw invalid(`it is cut short at byte ${at}, before its end marker`);
  if ((await bytesAt(read, at + 8, 1)).length > 0) throw invalid("more follows the end of the stream; send one stream");
}

/** The file format, or Feather. Writers differ in what precedes the batches, so this goes by the footer. */
export async function* fileFrames({ read, size }: Seekable, memory: FrameMemory): AsyncGenerator<Frame> {
  const end = await bytesAt(read, Math.max(size - 10, 0), 10);
  if (!isArrowFile(end.subarray(4))) throw invalid("it is cut short, or still being written: its footer is missing");
  const length = end.readUInt32LE(0);
  if (length > Math.min(size - 10, MAX_FOOTER_BYTES)) throw invalid(`its footer claims ${length} bytes`);
  const bytes = await bytesAt(read, size - 10 - length, length);
  const { columns, offsets } = decoded(() => decodeFooter(bytes));
  const framer = new Framer(columns, read, memory);
  for (const offset of offsets) {
    const next = offset >= 0 && offset < size ? await headerAt(read, offset) : undefined;
    if (typeof next !== "object") throw invalid(`no message begins at byte ${offset}`);
    yield* framer.add(next);
  }
}

async function headerAt(read: ReadAt, at: number): Promise<Headed | "end marker" | "no more"> {
  const prefix = await bytesAt(read, at, 8);
  if (prefix.length === 0) return "no more";
  if (prefix.length < 8) throw cutShort(at);
  if (prefix.readInt32LE(0) !== CONTINUATION) throw invalid(`no message begins at byte ${at}`);
  const length = prefix.readUInt32LE(4);
  if (length === 0) return "end marker";
  if (length > MAX_HEADER_BYTES) throw invalid(`the header at byte ${at} has more than ${MAX_HEADER_BYTES} bytes`);
  const header = await bytesAt(read, at + 8, length);
  if (header.length < length) throw cutShort(at);
  const message = decoded(() => decodeHeader(header));
  if (!(message.bodyLength >= 0)) throw cutShort(at);
  return { message, at, bodyAt: at + 8 + length };
}

/** Follows the dictionaries that are in force, and joins each record batch to them. */
class Framer {
  readonly #columns: Frame["columns"];
  readonly #read: ReadAt;
  readonly #memory: FrameMemory;
  #dictionaries: Frame["dictionaries"] = new Map();

  constructor(columns: Frame["columns"], read: ReadAt, memory: FrameMemory) {
    this.#columns = columns;
    this.#read = read;
    this.#memory = memory;
  }

  async *add(headed: Headed): AsyncGenerator<Frame> {
    const { message } = headed;
    if (message.kind === "batch") {
      const body = await this.#body(headed, message.batch, (bytes) => this.#memory.batch(bytes));
      yield { columns: this.#columns, body, dictionaries: this.#dictionaries };
    } else if (message.kind === "dictionary") {
      const { id, isDelta, batch } = message;
      const earlier = isDelta ? (this.#dictionaries.get(id) ?? []) : [];
      const dictionaries = new Map(this.#dictionaries).set(id, earlier);
      const inForce = [...dictionaries.values()].flat();
      if (inForce.length >= MAX_DICTIONARY_MESSAGES) {
        throw new RangeError(`more than ${MAX_DICTIONARY_MESSAGES} Arrow dictionaries are in force at once`);
      }
      const held = sumOf(inForce, ({ bytes }) => bytes.length);
      const body = await this.#body(headed, batch, (bytes) => this.#memory.dictionary(bytes, held));
      this.#dictionaries = dictionaries.set(id, [...earlier, body]);
    } else throw invalid("it has a second schema");
  }

  async #body({ message, at, bodyAt }: Headed, header: RecordBatch, allocate: Allocate): Promise<ArrowBody> {
    const { compression, length: rows, variadicBufferCounts: viewBuffers } = header;
    const { bodyLength } = message;
    const buffers = header.buffers.map(({ offset, length }) => ({ offset, length }));
    const fits = buffers.every(({ offset, length }) => offset >= 0 && length >= 0 && offset + length <= bodyLength);
    if (!fits || rows < 0 || rows > (header.nodes[0]?.length ?? 0))
      throw invalid(`the message at byte ${at} is damaged`);
    const bytes = (compression ? this.#memory.compressed(bodyLength) : allocate(bodyLength)).subarray(0, bodyLength);
    if ((await this.#read(bytes, bodyAt)) < bodyLength) throw cutShort(at);
    const nodes = header.nodes.map(({ length, nullCount }) => ({ length, nullCount }));
    const content = compression ? await inflated(bytes, buffers, compression.type, allocate) : { bytes, buffers };
    return { ...content, rows, nodes, viewBuffers };
  }
}

type Allocate = (bytes: number) => Buffer;

/** Decompressed once here, since a frame is shared out among the workers. Its size is known before any of the work. */
async function inflated(
  body: Buffer,
  regions: ArrowBody["buffers"],
  codec: CompressionType,
  allocate: Allocate,
): Promise<Pick<ArrowBody, "bytes" | "buffers">> {
  const decompress = await decompressor(codec === CompressionType.ZSTD ? "zstd" : "lz4-frame");
  const parts = regions.map(({ offset, length }) => {
    const stated = length < 8 ? 0 : Number(body.readBigInt64LE(offset));
    if (stated < LEFT_AS_IT_WAS) throw invalid("a compressed buffer has a negative length");
    const source = body.subarray(offset + 8, offset + length);
    return { source, stated, length: stated === LEFT_AS_IT_WAS ? source.length : stated };
  });
  const total = sumOf(parts, ({ length }) => length);
  const bytes = allocate(total).subarray(0, total);
  let offset = 0;
  const buffers = parts.map(({ source, stated, length }) => {
    const into = bytes.subarray(offset, offset + length);
    if (stated === LEFT_AS_IT_WAS) into.set(source);
    else if (length > 0) decoded(() => decompress(source, into));
    offset += length;
    return { offset: offset - length, length };
  });
  return { bytes, buffers };
}

function decoded<Value>(decode: () => Value): Value {
  try {
    return decode();
  } catch (error) {
    throw error instanceof RecordError ? error : invalid(messageOf(error));
  }
}

function cutShort(at: number): RecordError {
  return invalid(`the message at byte ${at} is cut short`);
}

function invalid(why: string): RecordError {
  return new RecordError(`not valid Arrow: ${why}`);
}
