import type { Json } from "../../core/json.js";
import type { ByteInput, ByteReader } from "../../io/readers.js";
import { plainRecords } from "./records.js";

export async function peek(
  inputs: ByteInput[],
  maxLineBytes: number,
  stop: AbortSignal,
): Promise<{ first: Json | undefined; inputs: ByteInput[] }> {
  const taps = inputs.map(tapped);
  for await (const batch of plainRecords(
    taps.map(({ look }) => look),
    maxLineBytes,
    stop,
  )) {
    const item = batch.find((item) => "record" in item);
    if (item) return { first: item.record, inputs: taps.map(({ whole }) => whole) };
  }
  return { first: undefined, inputs: taps.map(({ whole }) => whole) };
}

function tapped(input: ByteInput): { look: ByteInput; whole: ByteInput } {
  let reader: ByteReader | undefined;
  const taken: Buffer[] = [];
  return {
    look: {
      ...input,
      async open(stop) {
        const opened = await input.open(stop);
        reader = opened;
        return {
          async read(into) {
            const n = await opened.read(into);
            if (n > 0) taken.push(Buffer.from(into.subarray(0, n)));
            return n;
          },
          close: async () => {},
        };
      },
    },
    whole: {
      ...input,
      async open(stop) {
        const opened = reader ?? (await input.open(stop));
        return {
          async read(into) {
            const next = taken.shift();
            if (!next) return opened.read(into);
            const n = next.copy(into);
            if (n < next.length) taken.unshift(next.subarray(n));
            return n;
          },
          close: () => opened.close(),
        };
      },
    },
  };
}
