import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, stringifyJson } from "../../src/util/json.js";
import { JsonWriter } from "../../src/util/json-writer.js";

test("long integers keep every digit, in and out", () => {
  const text = String.raw`{"a":[18446744073709551617,-9007199254740993,1e+30,7],"b":"18446744073709551617 \" 99999999999999999999"}`;
  expect(parseJson(text).a).toEqual([18446744073709551617n, -9007199254740993n, 1e30, 7]);
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test("Python's bare NaN and Infinity are numbers, but not inside text", () => {
  expect(parseJson('[NaN, -Infinity, "NaN \\\\", Infinity]')).toEqual([Number.NaN, -Infinity, "NaN \\", Infinity]);
  expect(() => parseJson("[NaN,")).toThrow(SyntaxError);
});

test("deep nesting is refused", () => {
  for (const core of ["1", "NaN"])
    expect(() => parseJson(`${"[".repeat(1e5)}${core}${"]".repeat(1e5)}`)).toThrow("nested");
});

test("the writer's text reads back as it was, however long or strange", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ maxLength: 3000, size: "max" }),
    fc.constant("\ud800"),
  );
  fc.assert(
    fc.property(fc.array(text), (texts) => {
      const out = new JsonWriter();
      out.char("[");
      for (const item of texts) {
        out.string(item);
        out.json(`,${JSON.stringify(item)},`);
        out.number(0.5);
        out.json(`,${JSON.stringify(item)},`);
      }
      out.json("null]");
      expect(JSON.parse(out.take().toString())).toEqual([...texts.flatMap((item) => [item, item, 0.5, item]), null]);
    }),
  );
});
