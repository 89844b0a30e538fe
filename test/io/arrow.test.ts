import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { arrowRecords as framesOf } from "../../src/io/arrow-frames.js";
import { arrowRecords } from "../../src/workers/arrow-records.js";
import { fixture } from "../support/command.js";

test("what pyarrow wrote is read exactly: decimals of each width, float32, maps, int64 and dictionaries", async () => {
  const { bytes, frames } = await framesOf(readFileSync(fixture("pyarrow-types.arrows")), 10);
  const { read } = arrowRecords(bytes, { messages: frames[0].messages, firstRow: 0 }, 1e6);
  expect(read(0)).toEqual({
    ...{ completion: "x", a: "12.50", b: "-3.00", c: "-3.00", e: "-3.0", f: 0.1, m: { k: "1.5" }, big: 2n ** 62n + 1n },
    ...{ msgs: [{ role: "user", content: "é" }], dict: "p", large: "s" },
  });
  expect(read(1)).toMatchObject({ a: "-3.00", b: "0.05", f: null, m: { j: "2.5", l: null }, big: 1, msgs: [] });
});
