import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { parseJson } from "../../src/core/json.js";
import { JsonReader } from "../../src/core/json-reader.js";
import { decodeExactly } from "../../src/core/lines.js";

const outcome = (read) => {
  try {
    return { value: read() };
  } catch (error) {
    return { error: error.message };
  }
};

/** Reads records that lie end to end in memory that ends with them, as the reader does and as `parseJson` does. */
function bothWays(records) {
  const bytes = Buffer.from(new Uint8Array(Buffer.concat(records)).buffer);
  const reader = new JsonReader(bytes);
  const endOf = (count) => Buffer.concat(records.slice(0, count)).length;
  const extents = records.map((_, index) => [endOf(index), endOf(index + 1)]);
  return [
    extents.map((extent) => outcome(() => reader.read(...extent))),
    extents.map((extent) => outcome(() => parseJson(decodeExactly(bytes, ...extent)))),
  ];
}

function expectSame(records) {
  const [ours, expected] = bothWays(records);
  expect(ours).toStrictEqual(expected);
}

test("usual records never reach JSON.parse", () => {
  const record = { id: 'a\n\\b"', prompt: [{ role: "user", content: "é 答 😀" }], step: 12, info: {}, tools: [] };
  const line = Buffer.from(`${JSON.stringify(record).replaceAll('":', '": ')}\r    `);
  const reader = new JsonReader(Buffer.concat([line, line]));
  const parse = vi.spyOn(JSON, "parse");
  const read = [reader.read(0, line.length), reader.read(line.length, 2 * line.length)];
  const { length: calls } = parse.mock.calls;
  parse.mockRestore();
  expect([read, calls]).toEqual([[record, record], 0]);
});

test.each([
  ...["-0", "01", "-", "1.", ".5", "1e3", "1 ", "1 2", "999999999", "9007199254740993", "0.1", "NaN", "nul", "true"],
  ...['"\\u00e9"', '"\\ud800"', '"\\x"', '"\t"', '"\x7f"', '"\ufffd"', '"\\', '"open', "", "[,]", "[1,]", "[1}", "{,}"],
  ...['{"__proto__":{"a":1}}', '{"a":1,"a":2}', '{"2":0,"1":0}', '{"a" 1}', "{a:1}", "[".repeat(300) + "]".repeat(300)],
])("%j is read as parseJson reads it", (value) => {
  for (const text of [value, `{"k":${value}}`, `[${value},"and more"]`]) {
    expectSame([text, text, '"    "'].map((record) => Buffer.from(record)));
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
