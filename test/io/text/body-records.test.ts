import fc from "fast-check";
import { expect, test } from "vitest";
import { lineRecords, listRecords } from "../../../src/io/text/body-records.js";

const textsOf = ({ bytes, starts, ends }) => starts.map((start, at) => bytes.toString("utf8", start, ends[at]));

async function read(text) {
  const { records, envelope } = await listRecords(Buffer.from(text), "rollouts", 100);
  return { ...JSON.parse(envelope.toString()), rollouts: textsOf(records).map((item) => JSON.parse(item)) };
}

const tricky = fc.string({ unit: fc.constantFrom('"', "\\", "]", "[", ",", "}", "é", "\n", "rollouts") });
const value = fc.oneof(fc.jsonValue(), tricky, fc.record({ rollouts: fc.array(tricky) }));

test("a list's items and what surrounds them are what JSON.parse finds", async () => {
  const body = fc.record({ before: value, rollouts: fc.array(value), after: value }, { noNullPrototype: true });
  await fc.assert(
    fc.asyncProperty(body, fc.constantFrom(0, 2), async (fields, indent) => {
      const text = JSON.stringify(fields, null, indent);
      expect(await read(text)).toEqual(JSON.parse(text));
    }),
  );
});

test("damaged JSON is never read as something that JSON.parse would not give", async () => {
  const damage = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ",", "]", "[", '"', "}", "{", "\\"));
  await fc.assert(
    fc.asyncProperty(fc.array(value, { maxLength: 3 }), damage, async (rollouts, [place, length, insert]) => {
      const whole = JSON.stringify({ rollouts });
      const at = place % whole.length;
      const text = whole.slice(0, at) + insert + whole.slice(at + length);
      const found = await read(text).catch(() => undefined);
      if (found !== undefined) expect(found).toEqual(JSON.parse(text));
    }),
    { numRuns: 1000 },
  );
});

test("lines keep their numbers past blank ones and a byte-order mark", async () => {
  const [records, next] = await lineRecords(Buffer.from("\uFEFF1\r\n\n \t\n2\n3"), 1, 10);
  expect([textsOf(records), records.lines, next]).toEqual([["1\r", "2", "3"], [1, 4, 5], 5]);
});
