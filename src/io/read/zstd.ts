// Node 20 has no zstd. This is the reference decoder, compiled to WebAssembly, so checksums are verified.
import type { ZSTDDecoder } from "zstddec/stream";

/** The decoder copies its input, into memory that never shrinks. */
const PIECE_BYTES = 2 ** 16;

export async function zstdDecoder(): Promise<ZSTDDecoder> {
  const decoder = new (await import("zstddec/stream")).ZSTDDecoder();
  await decoder.init();
  return decoder;
}

/** Gives at most 128 KiB at a time, and perhaps nothing. Each step takes at most one of `sources`. */
export function* zstdChunks(decoder: ZSTDDecoder, sources: Iterable<Uint8Array>): Generator<Uint8Array> {
  // On bad data the library goes round for ever, giving nothing. A sound step takes a byte or gives one.
  let idleSteps = 0;
  function* pieces(): Generator<Uint8Array> {
    for (const source of sources) {
      for (let at = 0; at < source.length; at += PIECE_BYTES) {
        idleSteps = 0;
        yield source.subarray(at, at + PIECE_BYTES);
      }
    }
  }
  try {
    for (const chunk of decoder.decodeStreaming(pieces())) {
      if (chunk.length === 0 && ++idleSteps > PIECE_BYTES) break;
      yield chunk;
    }
  } catch {
    throw new Error("the zstd data is cut short");
  }
  if (idleSteps > PIECE_BYTES) throw new Error("the zstd data is damaged, or needs a window of more than 128 MiB");
}
