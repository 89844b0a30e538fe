import { gzipSync } from "node:zlib";
import { Null, Table, tableToIPC, vectorFromArray } from "apache-arrow";
import { expect, test } from "vitest";
import { batchesOf } from "../../../src/io/read/batches.js";
import { fileInput } from "../../../src/io/read/readers.js";
import { folder } from "../../support/command.js";
import { piped } from "../../support/files.js";

const MIB = 2 ** 20;

/** Stops at the first batch, and tells how many bytes came in all. */
async function stopped(input) {
  const stop = new AbortController();
  const options = { map: {}, stop: stop.signal, maxLineBytes: MIB, maxBlockBytes: 64 * MIB, batchBytes: () => 2 ** 16 };
  let bytes = 0;
  for await (const item of batchesOf([input], options)) {
    stop.abort();
    if (item.type !== "batch") continue;
    bytes += item.lines.layout.format === "json" ? item.lines.bytes.lastIndexOf(10) + 1 : item.lines.bytes.length;
    item.release();
  }
  return bytes;
}

const RECORD = '{"completion":"x"}\n';
const packed = (head, filler, mebibytes) =>
  Buffer.concat([gzipSync(head), ...Array(mebibytes).fill(gzipSync(Buffer.alloc(MIB, filler)))]);
const BLANK = `${" ".repeat(1023)}\n`;

test.each([
  ["JSON Lines", packed(RECORD, BLANK, 48)],
  ["CSV", packed("prompt,completion\np,x\n", BLANK, 48)],
  ["gzip within gzip", gzipSync(packed(RECORD, BLANK, 48))],
  ["empty lines", packed(RECORD, "\n", 4)],
  ["lines that are no records", packed(RECORD, "x\n", 4)],
])("a stop ends the unpacking of %s, with an error if a pipe loses some", async (_, content) => {
  expect(await stopped(fileInput(folder({ in: content })("in")))).toBeLessThan(MIB);
  await expect(stopped(piped(content, MIB))).rejects.toThrow("too much still to unpack");
});

test("a stop ends a record batch of countless empty rows", async () => {
  const table = new Table({ completion: vectorFromArray(Array(200_000).fill(null), new Null()) });
  await expect(stopped(piped(tableToIPC(table)))).rejects.toThrow("too much still to unpack");
});

test("what a pipe has given in the usual way is all unpacked after a stop", async () => {
  const text = RECORD.repeat(50_000);
  expect(await stopped(piped(gzipSync(text)))).toBe(text.length);
});
