// Decodes the headers of Arrow IPC, with only that part of the Arrow library which it takes.
import { DictionaryBatch as StoredDictionary } from "apache-arrow/fb/dictionary-batch";
import { Footer } from "apache-arrow/fb/footer";
import { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { RecordBatch as StoredBatch } from "apache-arrow/fb/record-batch";
import { Schema as StoredSchema } from "apache-arrow/fb/schema";
import { DictionaryBatch, RecordBatch } from "apache-arrow/ipc/metadata/message";
import { Schema } from "apache-arrow/schema";
import { ByteBuffer } from "flatbuffers";
import type { ArrowColumn } from "../../model/layout.js";
import { columnOf } from "./schema.js";

export type Header = { bodyLength: number } & (
  | { kind: "schema"; columns: ArrowColumn[] }
  | { kind: "batch"; batch: RecordBatch }
  | { kind: "dictionary"; batch: RecordBatch; id: number; isDelta: boolean }
);

/** A sound header takes fewer reads than it has bytes. */
const READS_PER_BYTE = 8;

/** Left to itself, the library reads zeros past the end, so one damaged length makes it fill the heap. */
class BoundedBuffer extends ByteBuffer {
  #reads = 0;

  override readInt32(offset: number): number {
    const within = offset >= 0 && offset + 4 <= this.capacity();
    if (!within || ++this.#reads > READS_PER_BYTE * this.capacity()) throw new Error("a header is damaged");
    return super.readInt32(offset);
  }
}

export function decodeHeader(bytes: Uint8Array): Header {
  const message = Message.getRootAsMessage(new BoundedBuffer(bytes));
  const [version, bodyLength] = [message.version(), Number(message.bodyLength())];
  switch (message.headerType()) {
    case MessageHeader.Schema:
      return { kind: "schema", bodyLength, columns: columnsOf(message.header(new StoredSchema())) };
    case MessageHeader.RecordBatch:
      return { kind: "batch", bodyLength, batch: RecordBatch.decode(message.header(new StoredBatch()), version) };
    case MessageHeader.DictionaryBatch: {
      const { id, isDelta, data } = DictionaryBatch.decode(message.header(new StoredDictionary()), version);
      return { kind: "dictionary", bodyLength, batch: data, id, isDelta };
    }
    default:
      throw new Error("it has a message that is neither a batch nor a dictionary");
  }
}

/** Gives where the messages begin: the dictionaries, then the record batches. */
export function decodeFooter(bytes: Uint8Array): { columns: ArrowColumn[]; offsets: number[] } {
  const footer = Footer.getRootAsFooter(new BoundedBuffer(bytes));
  const offsets: number[] = [];
  for (let at = 0; at < footer.dictionariesLength(); at++) offsets.push(Number(footer.dictionaries(at)?.offset()));
  for (let at = 0; at < footer.recordBatchesLength(); at++) offsets.push(Number(footer.recordBatches(at)?.offset()));
  return { columns: columnsOf(footer.schema()), offsets };
}

function columnsOf(schema: StoredSchema | null): ArrowColumn[] {
  if (schema === null) throw new Error("it has no schema");
  return Schema.decode(schema).fields.map(columnOf);
}
