import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { JsonReader } from "../../../src/io/text/json-reader.js";
import { decode } from "../../../src/util/bytes.js";
import { parseJson } from "../../../src/util/json.js";

function outcomeOf(read) {
  try {
    return read();
  } catch (error) {
    return error.message;
  }
}

/** Whatever the reader makes of a record must be what `parseJson` makes of it. Returns how many needed no parser. */
function expectSame(records) {
  const bytes = Buffer.from(new Uint8Array(Buffer.concat([...records, Buffer.alloc(4)])).buffer);
  const reader = new JsonReader(bytes);
  let [start, unparsed] = [0, 0];
  for (const record of records) {
    const parse = vi.spyOn(JSON, "parse");
    const found = outcomeOf(() => reader.read(start, start + record.length));
    if (typeof found === "object" && !parse.mock.calls.some(([text]) => text.startsWith("{"))) unparsed++;
    parse.mockRestore();
    expect(found).toStrictEqual(outcomeOf(() => parseJson(decode(record))));
    start += record.length;
  }
  return unparsed;
}

test("usual records are read without the parser", () => {
  const record = { id: 'a\n\\b"', prompt: [{ role: "user", content: "é 答 😀" }], step: 12, info: {}, tools: [] };
  const line = Buffer.from(`${JSON.stringify(record).replaceAll('":', '": ')}\r    `);
  expect(expectSame(Array(20).fill(line))).toBe(20);
});

test("a record is never read past its end, or from bytes that are not UTF-8", () => {
  const lines = ['{"a":', "1}", '{"a":1', "}", '{"a":"b', 'c"}', '{"a":"\xff"}', '{"a":1}{"a":1}'];
  for (const at of lines.keys()) expect(expectSame(lines.slice(at).map((line) => Buffer.from(line, "latin1")))).toBe(0);
});

test.each([
  ...["-0", "01", "-", "1.", ".5", "1e3", "1 ", "1 2", "999999999", "9007199254740993", "0.1", "NaN", "nul", "true"],
  ...['"\\u00e9"', '"\\ud800"', '"\\x"', '"\t"', '"\x7f"', '"\ufffd"', '"\\', '"open', "", "[,]", "[1,]", "[1}", "{,}"],
  ...['{"__proto__":{"a":1}}', '{"a":1,"a":2}', '{"2":0,"1":0}', '{"a" 1}', "{a:1}", "[".repeat(300) + "]".repeat(300)],
])("%j is read as parseJson reads it", (value) => {
  for (const text of [value, `{"k":${value}}`, `{"k":[${value},"and more"]}`]) {
    expect(expectSame([text, text, '{"k":1}    '].map((record) => Buffer.from(record)))).toBeGreaterThan(0);
  }
});

test("so is any record, and the same again with a byte changed or cut short", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.string({ unit: fc.constantFrom(...'ab"\\\n/ !#'), size: "+1" }),
  );
  const value = fc.dictionary(text, fc.oneof(text, fc.integer(), fc.jsonValue({ maxDepth: 2 })), { maxKeys: 4 });
  fc.assert(
    fc.property(value, fc.nat(), fc.nat(255), (record, place, byte) => {
      const sound = Buffer.from(JSON.stringify(record));
      const at = place % sound.length;
      const changed = Buffer.from(sound).fill(byte, at, at + 1);
      expectSame([sound, changed, sound, sound.subarray(0, at), sound.subarray(at), sound]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
