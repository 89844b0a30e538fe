// Cuts inputs into batches, whatever their format. Each format's code is loaded when it is met.

import type { Batch, Refused } from "../../model/batch.js";
import { messageOf } from "../../util/errors.js";
import { lineBatches } from "../text/json-lines.js";
import { SharedBuffers } from "./buffers.js";
import type { Cutting } from "./cutting.js";
import { Drain } from "./drain.js";
import { FORMAT_NAMES } from "./inputs.js";
import type { ByteInput, ByteReader, Input, ReadOptions } from "./readers.js";
import { isWrapper, Lookahead, signatureIn, textFormatIn } from "./recognise.js";

/** As in UTF-16 within gzip within zstd. A file can be made to unpack into itself. */
const MAX_WRAPPERS = 3;

export async function* batchesOf(inputs: readonly Input[], options: ReadOptions): AsyncGenerator<Batch | Refused> {
  const buffers = new SharedBuffers();
  let position = 0;
  for (const input of inputs) {
    if (options.stop.aborted) return;
    if ("batches" in input) {
      yield* input.batches(options);
      continue;
    }
    const drain = new Drain(options.stop, input.live);
    const cutting: Cutting = { name: input.name, live: input.live, options, buffers, drain, position };
    const reader = await input.open(options.stop);
    try {
      yield* input.isJsonLines ? lineBatches(reader, cutting) : recognised(input, reader, cutting);
    } catch (error) {
      if (input.isJsonLines) throw error;
      // A stop cuts the bytes short, through no fault of theirs.
      if (!options.stop.aborted || drain.lostInput) throw new Error(`cannot read ${input.name}: ${messageOf(error)}`);
    } finally {
      await reader.close();
    }
    position = cutting.position;
  }
}

async function* recognised(input: ByteInput, bytes: ByteReader, cutting: Cutting): AsyncGenerator<Batch | Refused> {
  let reader = new Lookahead(bytes);
  let signature = await signatureIn(reader);
  let wrappers = 0;
  for (; isWrapper(signature) && wrappers < MAX_WRAPPERS; wrappers++) {
    reader = new Lookahead((await import("./decompress.js")).unwrapped(reader, signature, cutting));
    signature = await signatureIn(reader);
  }

  if (signature === undefined) yield* await textBatches(reader, cutting);
  else if (signature === "Arrow") yield* (await import("../arrow/batches.js")).arrowStreamBatches(reader, cutting);
  else if (signature === "Feather" || signature === "Parquet") {
    const { seekableFile, spooled } = await import("./seekable.js");
    const file = await (input.path === undefined || wrappers > 0 ? spooled(reader) : seekableFile(input.path));
    try {
      if (signature === "Feather") yield* (await import("../arrow/batches.js")).arrowFileBatches(file, cutting);
      else yield* (await import("../parquet/batches.js")).parquetBatches(file, cutting);
    } finally {
      await file.handle.close();
    }
  } else if (isWrapper(signature)) throw new Error(`it is compressed more than ${MAX_WRAPPERS} times over`);
  else throw new Error(`it is ${signature}, but the input must be ${FORMAT_NAMES}, as it is or in gzip or zstd`);
}

async function textBatches(reader: Lookahead, cutting: Cutting): Promise<AsyncIterable<Batch | Refused>> {
  const text = await textFormatIn(reader, cutting.options.map);
  if (text.format === "lines") return lineBatches(reader, cutting);
  if (text.format === "csv")
    return (await import("../text/csv-batches.js")).csvBatches(reader, text.header, text, cutting);
  return (await import("../text/json-batches.js")).jsonBatches(reader, text, cutting);
}
