// Decompresses one block of Arrow or Parquet, whose size is stated beforehand. Each codec is loaded when it is met.
import { zstdChunks, zstdDecoder } from "./zstd.js";

export type Codec = "snappy" | "gzip" | "brotli" | "zstd" | "lz4-frame" | "lz4-block";

/** Fills `into` exactly, or throws. */
type Decompress = (source: Uint8Array, into: Uint8Array) => void;

/** In one call the decoder is faster, and frees its memory after a fault too. But it needs room for the whole block. */
const ZSTD_AT_ONCE_BYTES = 2 ** 26;

/** Each returns the length that the source turned out to have, and never holds much more than `into` does. */
const LOADERS: Record<Codec, () => Promise<(source: Uint8Array, into: Uint8Array) => number>> = {
  async snappy() {
    const { snappyUncompress } = await import("hyparquet");
    return (source, into) => {
      snappyUncompress(source, into);
      return into.length;
    };
  },
  async gzip() {
    const { gunzipSync } = await import("node:zlib");
    return (source, into) => gunzipSync(source, { maxOutputLength: into.length }).copy(into);
  },
  async brotli() {
    const { brotliDecompressSync } = await import("node:zlib");
    return (source, into) => brotliDecompressSync(source, { maxOutputLength: into.length }).copy(into);
  },
  async zstd() {
    const decoder = await zstdDecoder();
    return (source, into) => {
      if (into.length <= ZSTD_AT_ONCE_BYTES) {
        const whole = decoder.decode(source, into.length);
        into.set(whole);
        return whole.length;
      }
      let length = 0;
      for (const chunk of zstdChunks(decoder, [source])) {
        if (length + chunk.length > into.length) return Number.POSITIVE_INFINITY;
        into.set(chunk, length);
        length += chunk.length;
      }
      return length;
    };
  },
  "lz4-frame": async () => (await import("./lz4.js")).lz4Frame,
  "lz4-block": async () => (await import("./lz4.js")).lz4Block,
};

export async function decompressor(codec: Codec): Promise<Decompress> {
  const decompress = await LOADERS[codec]();
  return (source, into) => {
    if (into.length === 0 || decompress(source, into) === into.length) return;
    throw new Error(`a block of ${codec} is damaged, or does not have its stated ${into.length} bytes`);
  };
}
