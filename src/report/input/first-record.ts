// A report must see its input's first record to tell a scored run from a raw dump, and then read it all.

import { type PlainOptions, plainRecords } from "../../io/read/plain-records.js";
import type { ByteInput } from "../../io/read/readers.js";
import { spooled } from "../../io/read/seekable.js";
import type { Json } from "../../util/json.js";
import { isObject } from "../../util/json.js";

const OWN_KEYS = [
  ["version", "source", "all", "examples"],
  ["rollouts", "flat", "suspect_reference"],
  ["was_correct", "old_reward", "correct"],
];

/** A pipe is copied to a temporary file, which goes with the process. */
export async function rereadable(input: ByteInput, stop: AbortSignal): Promise<ByteInput> {
  if (input.path !== undefined) return input;
  const reader = await input.open(stop);
  const file = await spooled(reader).finally(() => reader.close());
  return {
    name: input.name,
    live: false,
    async open(stop) {
      let position = 0;
      const read = async (into: Uint8Array): Promise<number> => {
        const length = stop.aborted ? 0 : await file.read(into, position);
        position += length;
        return length;
      };
      return { read, close: async () => {} };
    },
  };
}

/** The first that can be read. */
export async function firstRecord(inputs: readonly ByteInput[], options: PlainOptions): Promise<Json | undefined> {
  for await (const records of plainRecords(inputs, options)) {
    const first = records.find(({ fault }) => fault === undefined);
    if (first !== undefined) return first.value;
  }
  return undefined;
}

/** Whether a file has nothing in it, or is what an earlier report wrote: its figures, or one of its lists. */
export async function holdsNoRollouts(input: ByteInput, options: PlainOptions): Promise<boolean> {
  try {
    for await (const [first] of plainRecords([input], { ...options, batchBytes: () => 2 ** 12 })) {
      if (first === undefined) continue;
      const { value } = first;
      return isObject(value) && OWN_KEYS.some((keys) => keys.every((key) => key in value));
    }
    return true;
  } catch {
    // Whatever reads it says what is wrong.
    return false;
  }
}
