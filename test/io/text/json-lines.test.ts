import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { batchesOf } from "../../../src/io/read/batches.js";
import { streamInput } from "../../../src/io/read/readers.js";

/** The lines that are not blank, as `[line, text]`, and the position that each batch starts at. */
async function cut(chunks, batchBytes, maxLineBytes) {
  const input = { ...streamInput("in", true, () => Readable.from(chunks)), isJsonLines: true };
  const lines = [];
  let pieces = "";
  for await (const item of batchesOf([input], {
    batchBytes: () => batchBytes,
    maxLineBytes,
    stop: new AbortController().signal,
  })) {
    if (item.type === "refused") {
      pieces += item.rejection.text;
      if (item.rejection.continues) continue;
      expect(Buffer.byteLength(pieces)).toBeGreaterThan(maxLineBytes);
      lines.push([item.rejection.line, pieces]);
      pieces = "";
      continue;
    }
    expect(item.lines.firstPosition).toBe(lines.length);
    const { bytes, layout, lineNumbers } = item.lines;
    lines.push(
      ...Array.from(lineNumbers, (line, at) => [line, bytes.toString("utf8", layout.starts[at], layout.ends[at])]),
    );
    item.release();
  }
  return lines;
}

test("any chunking and batch size gives every line once, with its number", async () => {
  const line = fc.oneof(
    fc.string({ unit: fc.constantFrom("a", "é", "🙂"), maxLength: 40, size: "max" }),
    fc.constant(" \r"),
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(line),
      fc.integer({ min: 1, max: 99 }),
      fc.integer({ min: 1, max: 99 }),
      async (texts, chunk, batch) => {
        const bytes = Buffer.from(texts.join("\n"));
        const chunks = Array.from({ length: Math.ceil(bytes.length / chunk) }, (_, i) =>
          bytes.subarray(i * chunk, (i + 1) * chunk),
        );
        expect(await cut(chunks, batch, 50)).toEqual(
          texts.map((text, index) => [index + 1, text]).filter(([, text]) => text.trim()),
        );
      },
    ),
  );
});

test("a line longer than a buffer comes whole", async () => {
  const long = "x".repeat(3 * 2 ** 20);
  const lines = await cut([Buffer.from(`\ufeffa\n${long}\nb`)], 2 ** 20, 2 ** 24);
  expect(lines.map(([line, text]) => [line, text.length])).toEqual([
    [1, 1],
    [2, long.length],
    [3, 1],
  ]);
});
