// Takes compression and UTF-16 off a stream of bytes, a little at a time, so that a small file cannot fill memory.
import { pipeline, Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf } from "../../util/errors.js";
import type { Cutting } from "./cutting.js";
import type { ByteReader } from "./readers.js";
import type { Wrapper } from "./recognise.js";
import { zstdChunks, zstdDecoder } from "./zstd.js";

type Chunks = AsyncIterableIterator<Uint8Array>;

const CHUNK_BYTES = 2 ** 16;
const INFLATED_BYTES = 2 ** 18;

export function unwrapped(reader: ByteReader, wrapper: Wrapper, cutting: Cutting): ByteReader {
  const source = chunksOf(reader);
  const chunks = wrapper === "gzip" ? gunzipped(source) : wrapper === "zstd" ? unzstd(source) : asUtf8(source, wrapper);
  let rest: Uint8Array = new Uint8Array();
  return {
    async read(into) {
      while (rest.length === 0) {
        const next = await chunks.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const taken = rest.subarray(0, into.length);
      cutting.drain.spendText(taken, cutting.position);
      into.set(taken);
      rest = rest.subarray(taken.length);
      return taken.length;
    },
    close: () => reader.close(),
  };
}

async function* chunksOf(reader: ByteReader): Chunks {
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = await reader.read(chunk);
    if (length === 0) return;
    yield chunk.subarray(0, length);
  }
}

async function* gunzipped(source: Chunks): Chunks {
  try {
    const compressed = Readable.from(source, { objectMode: false });
    yield* pipeline(compressed, createGunzip({ chunkSize: INFLATED_BYTES }), () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith("Z_")) throw error;
    throw new Error(
      `the gzip data is ${codeOf(error) === "Z_BUF_ERROR" ? "cut short" : `damaged: ${messageOf(error)}`}`,
    );
  }
}

async function* unzstd(source: Chunks): Chunks {
  // The decoder pulls its input without waiting, so the next chunk has to be there before each of its steps.
  let ready: IteratorResult<Uint8Array> | undefined;
  function* taken(): Generator<Uint8Array> {
    while (ready !== undefined && !ready.done) {
      const { value } = ready;
      ready = undefined;
      yield value;
    }
  }
  const steps = zstdChunks(await zstdDecoder(), taken());
  for (let count = 1; ; count++) {
    ready ??= await source.next();
    const step = steps.next();
    if (step.done) return;
    yield step.value;
    // One chunk can hold gigabytes, and signals must still be heard.
    if (count % 64 === 0) await nextTurn();
  }
}

async function* asUtf8(source: Chunks, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of source) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    decoder.decode();
  } catch (error) {
    throw error instanceof TypeError ? new Error("it begins as UTF-16, but is not valid UTF-16 throughout") : error;
  }
}
