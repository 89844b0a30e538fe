import { readFileSync } from "node:fs";
import { Table, tableFromArrays, tableToIPC, Utf8, vectorFromArray } from "apache-arrow";
import { expect, test } from "vitest";
import { lz4Frame } from "../../../src/io/read/lz4.js";
import { fixture } from "../../support/command.js";
import { piped, values } from "../../support/files.js";

test("what pyarrow wrote is read exactly: decimals of each width, float32, maps, int64 and dictionaries", async () => {
  const [first, second] = await values(piped(readFileSync(fixture("pyarrow-types.arrows")), 7));
  expect(first).toEqual({
    ...{ completion: "x", a: "12.50", b: "-3.00", c: "-3.00", e: "-3.0", f: 0.1, m: { k: "1.5" }, big: 2n ** 62n + 1n },
    ...{ msgs: [{ role: "user", content: "é" }], dict: "p", large: "s" },
  });
  expect(second).toMatchObject({ a: "-3.00", b: "0.05", f: null, m: { j: "2.5", l: null }, big: 1, msgs: [] });
});

test.each(["stream", "file"])("a %s that is cut short anywhere is an error", async (format) => {
  const bytes = tableToIPC(tableFromArrays({ Completion: ["a", "b"], __index_level_0__: [4, 5] }), format);
  expect(await values(piped(bytes))).toEqual([{ completion: "a" }, { completion: "b" }]);
  for (let length = 8; length < bytes.length; length += format === "file" ? 97 : 4) {
    await expect(values(piped(bytes.subarray(0, length)))).rejects.toThrow(
      /cannot read in: not valid Arrow.*cut short/,
    );
  }
});

test("a row that is too long, or is not UTF-8, costs only itself", async () => {
  const completion = vectorFromArray(["ok", "x".repeat(200), "BAD", "fine"], new Utf8());
  const bytes = Buffer.from(tableToIPC(new Table({ completion })));
  bytes[bytes.indexOf("BAD")] = 0xff;
  expect(await values(piped(bytes), { maxLineBytes: 100 })).toEqual([
    { completion: "ok" },
    expect.stringContaining("more than 100 bytes"),
    "not valid UTF-8",
    { completion: "fine" },
  ]);
});

test("a damaged byte anywhere gives records or an error, and never a flood", async () => {
  const whole = readFileSync(fixture("pyarrow-types.arrows"));
  for (let at = 11; at < whole.length; at += 4) {
    const bytes = Buffer.from(whole).fill(0x7f, at, at + 1);
    const outcome = await values(piped(bytes)).catch((error) => error.message);
    expect(typeof outcome === "string" ? outcome.startsWith("cannot read in: ") : outcome.length <= 2).toBe(true);
  }
});

test("an lz4 frame may have a checksum after each block, as Polars writes it", () => {
  const stored = ["02000080", "6162", "00000000"];
  const repeating = ["05000000", "0002001063", "00000000"];
  const into = Buffer.alloc(7);
  expect(lz4Frame(Buffer.from(["04224d18", "504000", ...stored, ...repeating, "00000000"].join(""), "hex"), into)).toBe(
    7,
  );
  expect(into.toString()).toBe("abababc");
});
