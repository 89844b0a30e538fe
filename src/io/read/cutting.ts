import type { SharedBuffers } from "./buffers.js";
import type { Drain } from "./drain.js";
import type { CutOptions, ReadOptions } from "./readers.js";

/** One input, while it is being cut into batches. */
export interface TextCutting {
  name: string;
  live: boolean;
  options: CutOptions;
  buffers: SharedBuffers;
  /** How many records this input and those before it have given. */
  position: number;
}

/** With what the formats that come in blocks, or compressed, need besides. */
export interface Cutting extends TextCutting {
  options: ReadOptions;
  drain: Drain;
}

/** A part of a file that can only be held whole is past the limit. */
export class BlockTooLarge extends RangeError {
  constructor(what: string, bytes: number, limit: number) {
    super(`${what} would take ${bytes} bytes of memory, but input.max_block_bytes is ${limit}; raise it with --set`);
  }
}
