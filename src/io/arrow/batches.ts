// Cuts an Arrow input into batches. Those of one frame share its memory.
import type { Batch } from "../../model/batch.js";
import { type Frame, shareOf } from "../../model/layout.js";
import type { Loan } from "../read/buffers.js";
import { BlockTooLarge, type Cutting } from "../read/cutting.js";
import type { ByteReader } from "../read/readers.js";
import { inOrder, type Seekable } from "../read/seekable.js";
import { type FrameMemory, fileFrames, streamFrames } from "./frames.js";

export function arrowStreamBatches(reader: ByteReader, cutting: Cutting): AsyncGenerator<Batch> {
  return cutFrames((memory) => streamFrames(inOrder(reader), memory, true), cutting);
}

export function arrowFileBatches(file: Seekable, cutting: Cutting): AsyncGenerator<Batch> {
  return cutFrames((memory) => fileFrames(file, memory), cutting);
}

async function* cutFrames(
  frames: (memory: FrameMemory) => AsyncIterable<Frame>,
  cutting: Cutting,
): AsyncGenerator<Batch> {
  const { name: file, buffers, options } = cutting;
  const allowed = (what: string, bytes: number): number => {
    // A file may have any number of messages that give no row.
    cutting.drain.spend(bytes, cutting.position);
    if (bytes <= options.maxBlockBytes) return bytes;
    throw new BlockTooLarge(what, bytes, options.maxBlockBytes);
  };
  let taken: Loan | undefined;
  let scratch = Buffer.alloc(0);
  const memory: FrameMemory = {
    batch(bytes) {
      taken = buffers.lend(allowed("a record batch", bytes));
      return taken.buffer;
    },
    dictionary: (bytes, inForce) =>
      Buffer.from(new SharedArrayBuffer(allowed("the dictionaries", bytes + inForce) - inForce)),
    compressed(bytes) {
      if (scratch.length < bytes) scratch = Buffer.allocUnsafe(allowed("a record batch", bytes));
      return scratch;
    },
  };

  let line = 1;
  for await (const frame of frames(memory)) {
    const loan = taken as Loan;
    for (let row = 0; row < frame.body.rows; ) {
      cutting.drain.spend(0, cutting.position);
      const layout = shareOf(frame, row, options.batchBytes());
      const lines = { bytes: frame.body.bytes, layout, file, firstLine: line, firstPosition: cutting.position };
      row += layout.rows;
      line += layout.rows;
      cutting.position += layout.rows;
      yield { type: "batch", lines, release: loan.share() };
    }
    loan.release();
  }
}
