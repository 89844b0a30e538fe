import { expect, test } from "vitest";
import { toolCalls } from "../../src/rewards/tools/tool-calls.js";
import { outsideData } from "../support/data.js";
import { scoreWith } from "../support/reward.js";

const score = scoreWith(toolCalls);
const call = (name, given = {}) => ({ name, arguments: given });
const hermes = (...calls) => calls.map((one) => `<tool_call>\n${JSON.stringify(one)}\n</tool_call>`).join("\n");
const properties = { zip: { type: "string" }, size: { type: "number" }, unit: { type: "string", default: "cm" } };
const tools = [{ type: "function", function: { name: "f", parameters: { properties, required: ["zip"] } } }];
const WANTED = [call("f", { zip: "10115", size: 2 }), call("g")];
const told = ({ value, explanation, code }) => explanation ?? code ?? value;

test.each([
  [hermes(call("g"), call("f", { size: 2, zip: "10115" })), 1],
  [hermes(call("g"), call("f", { size: 2, zip: "10115", unit: "cm" })), 1],
  ["<tool_call>[f(zip='10115', size=2.0), g()]</tool_call>", 1],
  [
    "<tool_call><function=f><parameter=zip>\n10115\n</parameter><parameter=size>\n2.0\n</parameter></function></tool_call><tool_call><function=g></function></tool_call>",
    1,
  ],
  [hermes(call("g"), call("f", { size: 2, zip: 10115 })), 'f: "zip" is 10115, and should be "10115"'],
  [hermes(call("g"), call("f", { size: "2", zip: "10115" })), 'f: "size" is "2", and should be 2'],
  [hermes(call("g"), call("f", { zip: "10115" })), 'f: "size" is missing'],
  [hermes(WANTED[0], call("g", { constructor: 1 })), 'g: "constructor" is 1, and should be left out'],
  [hermes(...WANTED, call("g")), "a call of g was not expected"],
  [hermes(WANTED[0], call("h")), "g was not called, and h was"],
  [`${hermes(...WANTED)}<tool_call>{"name": "g", </tool_call>`, "call 3 is malformed"],
  [`<think>${hermes(...WANTED)}</think>No.`, "f was not called"],
])("%j: %s", (completion, expected) => {
  expect(told(score(completion, WANTED, { tools }))).toBe(expected);
});

test.each([
  [JSON.stringify([call("g", { a: 1 })])],
  [{ role: "assistant", content: hermes(call("g", { a: 1 })) }],
  [
    [
      { role: "assistant", content: [{ type: "tool_use", name: "g", input: { a: 1 } }] },
      { role: "tool", name: "g", content: "ok" },
    ],
  ],
  [["g(a=1)"]],
  [[{ name: "g", kwargs: { a: 1 } }]],
  [[{ type: "function", function: call("g", '{"a": 1}') }]],
  [[call("g", { a: 1, b: null })]],
  [[{ g: { a: [2, 1], b: ["", 3] } }]],
  [{ type: "function_call_batch", calls: [{ type: "function_call", ...call("g", '{"a": 1}') }] }],
  [`<think>So.</think>\n<tool_call>\n{"name": "g", "parameters": {"a": 1}}\n</tool_call>`],
])("reads the reference %j", (reference) => {
  expect([1, true].map((a) => score(hermes(call("g", { a })), reference).value)).toEqual([1, 0]);
});

test.each(
  [undefined, "", "42", "Paris", [1], { answer: 1 }, [{ name: "g", values: { a: 1 } }], [call("g", "{")]].map((one) => [
    one,
  ]),
)("%j is a bad reference", (reference) => {
  expect(score("Paris", reference).code).toBe("bad_reference");
});

test("where no call is expected, only a message is right", () => {
  for (const reference of [[], { type: "message", content: "Hello" }]) {
    expect(["Hi.", "", hermes(call("g"))].map((reply) => score(reply, reference).value)).toEqual([1, 0, 0]);
  }
});

test("loose texts keep a number's sign and point, and calls are paired so that most match", () => {
  const value = (given, accepted) => score(hermes(call("g", { a: given })), [{ g: { a: [accepted] } }]).value;
  expect([value("new-york", "New York"), value("5", "-5"), value("15", "1.5")]).toEqual([1, 0, 0]);
  expect(score(hermes(call("g", { a: "A" })), [call("g", { a: "a" })]).value).toBe(0);
  expect(score(hermes(call("g", { a: 1 }), call("g", { a: 2 })), [{ g: { a: [1, 2] } }, { g: { a: [1] } }]).value).toBe(
    1,
  );
});

test.each(["STRING", "str, optional", "Identifier"])("text stays text under the type %s", (type) => {
  const tools = [{ name: "a_b", parameters: { properties: { a: { type } } } }];
  const value = (a) => score(hermes(call("a_b", { a })), [call("a.b", { a: "17" })], { tools }).value;
  expect(["17", 17].map(value)).toEqual([1, 0]);
});

test("f1 counts the calls of a whole conversation", () => {
  const turn = (one) => [
    { role: "assistant", tool_calls: [{ function: one }] },
    { role: "tool", content: hermes(WANTED[0]) },
  ];
  const completion = [...turn(call("g")), ...turn(call("h", "{")), ...turn(call("g"))];
  expect(scoreWith(toolCalls, { mode: "f1" })(completion, WANTED)).toMatchObject({
    ...{ value: 0.4, correct: false },
    metrics: { calls: 3, malformed_calls: 1, turns: 3 },
  });
});

const bfcl = outsideData("agents/tool-calls.jsonl");
test.skipIf(!bfcl)("agrees with BFCL's checker", () => {
  const differing = bfcl.filter(
    ({ completion, reference, tools, expected }) => score(completion, reference, { tools }).value !== expected,
  );
  expect(differing.map(({ id }) => id)).toEqual([]);
});
