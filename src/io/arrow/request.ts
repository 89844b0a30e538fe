// The record batches of Arrow IPC that is already in memory, as a request's body is.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Frame } from "../../model/layout.js";
import { inMemory } from "../read/seekable.js";
import { fileFrames, isArrowFile, streamFrames } from "./frames.js";

export interface ArrowRecords {
  format: "arrow";
  frames: Frame[];
}

interface ArrowLimits {
  maxRecords: number;
  maxBytes: number;
  /** Hears of memory that decompressing takes beyond the body's own size, and may throw. */
  onGrowth(bytes: number): void;
}

/** How many bodies, or how many bytes of them, are taken before other work gets a turn. */
const [SLICE_BODIES, SLICE_BYTES] = [256, 2 ** 20];

export async function arrowRecords(body: Buffer, limits: ArrowLimits): Promise<ArrowRecords> {
  const { maxRecords, maxBytes, onGrowth } = limits;
  let free = Buffer.from(new SharedArrayBuffer(body.length));
  let [total, work] = [0, 0];
  const allocate = (bytes: number): Buffer => {
    total += bytes;
    work += Math.max(bytes, SLICE_BYTES / SLICE_BODIES);
    if (total > maxBytes) {
      throw new RangeError(`the body holds more than ${maxBytes} bytes; split it, or raise server.max_body_bytes`);
    }
    if (bytes > free.length) {
      onGrowth(bytes);
      return Buffer.from(new SharedArrayBuffer(bytes));
    }
    const taken = free.subarray(0, bytes);
    free = free.subarray(bytes);
    return taken;
  };
  const compressed = (bytes: number): Buffer => Buffer.allocUnsafe(Math.min(bytes, body.length));
  const memory = { batch: allocate, dictionary: allocate, compressed };

  const { read: copy, size } = inMemory(body);
  const read: typeof copy = async (into, position) => {
    if (work > SLICE_BYTES) {
      await nextTurn();
      work = 0;
    }
    return copy(into, position);
  };
  const frames: Frame[] = [];
  let rows = 0;
  for await (const frame of isArrowFile(body)
    ? fileFrames({ read, size }, memory)
    : streamFrames(read, memory, false)) {
    rows += frame.body.rows;
    if (rows > maxRecords) throw new RangeError(`a request may hold ${maxRecords} records; see server.max_records`);
    if (frame.body.rows > 0) frames.push(frame);
  }
  return { format: "arrow", frames };
}
