// Finds the record batches in Arrow IPC from their headers alone. Workers read the columns.
import { setImmediate as nextTurn } from "node:timers/promises";
import { Message, RecordBatchReader, RecordBatchStreamWriter } from "apache-arrow";
import type { ArrowLayout } from "../core/batch.js";
import { messageOf, RecordError } from "../core/errors.js";

export interface ArrowRecords {
  format: "arrow";
  /** In shared memory. */
  bytes: Uint8Array;
  frames: Frame[];
}

/** A record batch, and the messages that it cannot be read without. */
export interface Frame extends Pick<ArrowLayout, "messages"> {
  rows: number;
}

type Extent = ArrowLayout["messages"][number];

const FILE_MAGIC = "ARROW1";
const CONTINUATION = -1;
/** Headers are decoded on the main thread, and every batch is read with all its dictionaries. */
const MAX_HEADER_BYTES = 2 ** 20;
const MAX_DICTIONARY_MESSAGES = 1024;

/** Reads the stream format, or the file format, which holds a stream. */
export async function arrowRecords(body: Buffer, most: number): Promise<ArrowRecords> {
  const frames: Frame[] = [];
  const dictionaries = new Map<number, Extent[]>();
  let inForce: Extent[] = [];
  // Some writers put a file's schema only in its footer. It is written out again after the body.
  const appended = isFile(body) ? footerSchema(body) : new Uint8Array();
  const appendedAt = Math.ceil(body.length / 8) * 8;
  let schema: Extent | undefined = isFile(body) ? [appendedAt, appendedAt + appended.length] : undefined;
  let [rows, count] = [0, 0];
  for (const [message, extent] of messagesIn(body)) {
    if (++count % 256 === 0) await nextTurn();
    if (message.isSchema() && count === 1) schema = extent;
    else if (schema === undefined) throw new RecordError("not valid Arrow: it does not begin with a schema");
    else if (message.isDictionaryBatch()) {
      const { id, isDelta } = message.header();
      dictionaries.set(id, [...(isDelta ? (dictionaries.get(id) ?? []) : []), extent]);
      inForce = [...dictionaries.values()].flat();
      if (inForce.length > MAX_DICTIONARY_MESSAGES) {
        throw new RangeError(`more than ${MAX_DICTIONARY_MESSAGES} Arrow dictionaries are in force at once`);
      }
    } else if (message.isRecordBatch()) {
      const { length, compression } = message.header();
      if (compression) throw new RecordError("compressed Arrow cannot be read; write it without compression");
      rows += length;
      if (rows > most) throw new RangeError(`a request may hold ${most} records; see server.max_records`);
      if (length > 0) frames.push({ messages: [schema, ...inForce, extent], rows: length });
    } else throw new RecordError("not valid Arrow: it has a message that is neither a batch nor a dictionary");
  }
  if (schema === undefined) throw new RecordError("not valid Arrow: it has no schema");
  const bytes = new Uint8Array(new SharedArrayBuffer(appendedAt + appended.length));
  bytes.set(body);
  bytes.set(appended, appendedAt);
  return { format: "arrow", bytes, frames };
}

function* messagesIn(body: Buffer): Generator<[Message, Extent]> {
  let at = isFile(body) ? 8 : 0;
  while (at < body.length) {
    if (at + 8 > body.length || body.readInt32LE(at) !== CONTINUATION) {
      throw new RecordError(`not valid Arrow: no message begins at byte ${at}`);
    }
    const headerBytes = body.readUInt32LE(at + 4);
    if (headerBytes === 0 && (isFile(body) || at + 8 === body.length)) return;
    if (headerBytes === 0)
      throw new RecordError("not valid Arrow: more follows the end of the stream; send one stream");
    const headerEnd = at + 8 + headerBytes;
    if (headerBytes > MAX_HEADER_BYTES || headerEnd > body.length) throw cutShort(at);
    const message = decoded(() => Message.decode(body.subarray(at + 8, headerEnd)));
    const end = headerEnd + message.bodyLength;
    if (!(end >= headerEnd && end <= body.length)) throw cutShort(at);
    yield [message, [at, end]];
    at = end;
  }
}

function isFile(body: Buffer): boolean {
  return body.toString("latin1", 0, FILE_MAGIC.length) === FILE_MAGIC;
}

function footerSchema(file: Buffer): Uint8Array {
  return decoded(() => {
    const { schema } = RecordBatchReader.from(file).open();
    return new RecordBatchStreamWriter().reset(undefined, schema).finish().toUint8Array(true).subarray(0, -8);
  });
}

function decoded<Value>(decode: () => Value): Value {
  try {
    return decode();
  } catch (error) {
    throw new RecordError(`not valid Arrow: ${messageOf(error)}`);
  }
}

function cutShort(at: number): RecordError {
  return new RecordError(`not valid Arrow: the message at byte ${at} is cut short`);
}
