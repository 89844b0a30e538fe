// lz4js decodes the blocks. Its own reader of frames misplaces block checksums, which Polars writes.
import lz4 from "lz4js";
import { asBuffer } from "../../util/bytes.js";

const MAGIC = 0x184d2204;
const [HAS_CONTENT_SIZE, HAS_BLOCK_CHECKSUMS] = [0x08, 0x10];
/** Set in the length of a block that was left as it was. */
const STORED = 2 ** 31;

/** Both return the length that the source turned out to have, and write nothing past `into`. */
export function lz4Block(source: Uint8Array, into: Uint8Array): number {
  return lz4.decompressBlock(source, into, 0, source.length, 0);
}

export function lz4Frame(source: Uint8Array, into: Uint8Array): number {
  const frame = asBuffer(source);
  if (frame.readUInt32LE(0) !== MAGIC) throw new Error("a buffer is not lz4");
  const flags = frame.readUInt8(4);
  let [at, length] = [flags & HAS_CONTENT_SIZE ? 15 : 7, 0];
  for (let word = frame.readUInt32LE(at); word !== 0 && length <= into.length; word = frame.readUInt32LE(at)) {
    const [start, size] = [at + 4, word % STORED];
    if (start + size > frame.length) throw new Error("a block of lz4 is cut short");
    if (word < STORED) length = lz4.decompressBlock(source, into, start, size, length);
    else {
      frame.copy(into, length, start, start + size);
      length += size;
    }
    at = start + size + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0);
  }
  return length;
}
