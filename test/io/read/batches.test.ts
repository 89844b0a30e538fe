import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folder } from "../../support/command.js";
import { toLines } from "../../support/data.js";
import { piped, records, values } from "../../support/files.js";

const ROWS = [{ completion: "é🙂" }, { completion: "b" }];
const LINES = toLines(ROWS);
/** `zstd --check` of LINES. */
const ZSTD = Buffer.from(
  "28b52ffd0458150100e07b22636f6d706c6574696f6e223a22c3a9f09f9982227d0a62227d0a01006c37c73d1b678f",
  "hex",
);
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["gzip in two members", Buffer.concat([gzipSync(LINES.slice(0, 5)), gzipSync(LINES.slice(5))])],
  ["zstd", ZSTD],
  ["UTF-16", utf16(`\ufeff${LINES}`)],
  ["UTF-16, big end first", utf16(`\ufeff${LINES}`).swap16()],
  ["CSV in UTF-16 in gzip", gzipSync(utf16("\ufeffcompletion\r\né🙂\r\nb\r\n"))],
  ["a list with a byte-order mark", `\ufeff\n${JSON.stringify(ROWS)}\n`],
  ["indented objects", ROWS.map((row) => JSON.stringify(row, null, 2)).join("\r\n")],
])("%s is recognised, however it arrives", async (_, content) => {
  for (const size of [1, 1000]) expect(await values(piped(content, size))).toEqual(ROWS);
});

test.each([
  ["gzip", gzipSync(LINES)],
  ["zstd", ZSTD],
  ["JSON", Buffer.from(JSON.stringify(ROWS))],
])("%s that is cut short anywhere is an error", async (format, bytes) => {
  for (let length = 4; length < bytes.length; length++) {
    await expect(values(piped(bytes.subarray(0, length)))).rejects.toThrow(new RegExp(`${format}.* cut short`));
  }
});

test("indented JSON that never closes is blamed on the line where its record starts", async () => {
  const text = '{\n "a": 1\n}\n\n{\n "a": [\n{\n "a": 3\n}\n';
  for (const size of [1, 1000]) await expect(values(piped(text, size))).rejects.toThrow("from line 5 on, the JSON");
});

test("a wrong checksum, and what follows the end, are errors", async () => {
  for (const bytes of [gzipSync(LINES, { level: 0 }), Buffer.from(ZSTD)]) {
    await expect(values(piped(Buffer.concat([bytes, Buffer.from("and some more")])))).rejects.toThrow("damaged");
    bytes[bytes.indexOf("completion")] ^= 1;
    await expect(values(piped(bytes))).rejects.toThrow("damaged");
  }
  await expect(values(piped("[{}] {}"))).rejects.toThrow("more follows the end of the list");
});

test("a list's items are what JSON.parse finds, in any chunks", async () => {
  const tricky = fc.string({ unit: fc.constantFrom('"', "\\", "]", "[", ",", "}", "é", "\n") });
  const list = fc.array(fc.record({ a: tricky, b: fc.array(tricky) }, { noNullPrototype: true }));
  await fc.assert(
    fc.asyncProperty(list, fc.constantFrom(0, 2), fc.integer({ min: 1, max: 30 }), async (items, indent, size) => {
      expect(await values(piped(JSON.stringify(items, null, indent), size))).toEqual(items);
    }),
  );
});

test("an item longer than a buffer comes whole", async () => {
  const items = [{ a: "x" }, { a: "y".repeat(3 * 2 ** 20) }, { a: "z" }];
  expect((await values(piped(JSON.stringify(items)))).map(({ a }) => a.length)).toEqual([1, 3 * 2 ** 20, 1]);
});

test("an item that is malformed or too long is rejected by its line", async () => {
  const text = `[\n{"a":1},\n{"a":},\n{"a":"${"x".repeat(500)}"},\n\n{"a":NaN}]`;
  expect(await records(piped(text, 64), { maxLineBytes: 100 })).toEqual([
    { line: 2, value: { a: 1 } },
    { line: 3, fault: expect.stringContaining("not valid JSON") },
    { line: 4, fault: expect.stringContaining("longer than 100") },
    { line: 6, value: { a: Number.NaN } },
  ]);
});

test("what a program prints before its first rollout is not taken for a header", async () => {
  const [banner, ...rest] = await values(piped(`loading,ready\n${LINES}`));
  expect([banner, rest]).toEqual([expect.stringContaining("not valid JSON"), ROWS]);
});

test("a format that cannot be read is named", async () => {
  await expect(values(piped("PK\x03\x04...."))).rejects.toThrow("cannot read in: it is a zip archive");
});

test("a folder gives every format in numeric order, and no side files", async () => {
  const path = folder({
    "10.csv": "completion\nc",
    "2.jsonl.gz": gzipSync('{"completion":"b"}'),
    "1.json": '[{"completion":"a"}]',
    "metadata.json": "{}",
    "rows.jsonl.partial": "{}",
  });
  expect((await values(path())).map(({ completion }) => completion)).toEqual(["a", "b", "c"]);
});
