// Cuts Parquet into batches. Its columns' pages do not line up, so no part of a file can go to a worker by itself:
// a converter writes the rows as JSON Lines, straight into the batches' memory.
import type { Batch, Refused } from "../../model/batch.js";
import { Converter } from "../convert/converter.js";
import type { Cutting } from "../read/cutting.js";
import type { SeekableFile } from "../read/seekable.js";
import { lineBatches } from "../text/json-lines.js";

export async function* parquetBatches(file: SeekableFile, cutting: Cutting): AsyncGenerator<Batch | Refused> {
  const { map, maxBlockBytes, stop } = cutting.options;
  const converter = Converter.take();
  let ended = false;
  const read = async (into: Uint8Array): Promise<number> => {
    cutting.drain.spend(0, cutting.position);
    const length = await converter.call((thread) => thread.readParquet(into));
    cutting.drain.spend(length, cutting.position);
    ended = length === 0;
    return length;
  };
  // One call may go through any number of pages that give no row.
  const interrupt = (): void => converter.discard();
  if (!cutting.live) stop.addEventListener("abort", interrupt);
  try {
    await converter.call((thread) => thread.openParquet({ fd: file.handle.fd, size: file.size, map, maxBlockBytes }));
    yield* oneAhead(lineBatches({ read }, cutting));
  } finally {
    stop.removeEventListener("abort", interrupt);
    if (ended && !stop.aborted) converter.giveBack();
    else converter.discard();
  }
}

/** The converter fills the next batch while the caller works on this one. A fault still comes after the rows before it. */
async function* oneAhead<Item>(items: AsyncIterator<Item>): AsyncGenerator<Item> {
  for (let current = await items.next(); !current.done; ) {
    const next = items.next();
    // A caller that stops early never asks for it.
    next.catch(() => {});
    yield current.value;
    current = await next;
  }
}
