import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { qa } from "../../../src/rewards/answers/qa.js";
import { ifeval } from "../../../src/rewards/format/ifeval/ifeval.js";
import { jsonSchema } from "../../../src/rewards/format/json-schema/json-schema.js";
import { scoreOfResult } from "../../../src/rewards/result.js";
import { outsideData } from "../../support/data.js";
import { rolloutOf, scoreWith } from "../../support/reward.js";

async function scoreOf(options, reference, completion) {
  try {
    return scoreOfResult(
      await jsonSchema.score(completion, reference, rolloutOf({ completion }), jsonSchema.options.parse(options)),
    ).value;
  } catch (error) {
    return error.code;
  }
}
const values = (options, reference, ...texts) => Promise.all(texts.map((text) => scoreOf(options, reference, text)));
const ITEMS = { type: "array", items: { type: "object", properties: { a: { type: "integer" } } } };

test("json-schema wants the whole reply, unless a fence is allowed", async () => {
  const texts = [
    '<think>{</think> [{"a": 1}]',
    '```json\n[{"a": 1}]\n```',
    'Here: [{"a": 1}]',
    '[{"a": NaN}]',
    '[{"a": 1.5}]',
    "",
  ];
  for (const reference of [
    ITEMS,
    JSON.stringify(ITEMS),
    { type: "json_schema", json_schema: { name: "n", schema: ITEMS } },
  ]) {
    expect(await values({}, reference, ...texts)).toEqual([1, 0, 0, 0, 0, 0]);
  }
  expect(await values({ fence: true }, ITEMS, ...texts)).toEqual([1, 1, 0, 0, 0, 0]);
});

test("JSON in the shape of a tool call is still JSON", async () => {
  expect(
    await values({}, { required: ["name"] }, '{"name": "f", "arguments": {}}', '[{"name": "f", "parameters": {}}]'),
  ).toEqual([1, 1]);
});

test("the strict reading wants every property and no other", async () => {
  const texts = ['[{"a": 1}]', "[{}]", '[{"a": 1, "b": 2}]'];
  expect([await values({}, ITEMS, ...texts), await values({ strict: true }, ITEMS, ...texts)]).toEqual([
    [1, 1, 1],
    [1, 0, 0],
  ]);
});

test.each([
  { properties: { a: { $ref: "http://127.0.0.1:1/schema.json" } } },
  { $defs: { b: { $ref: "#/$defs/c" } }, items: { $ref: "#/$defs/b" } },
  { properties: { a: { pattern: "(" } } },
  { type: "integr" },
  { name: "Ann", format: "pdf" },
  "Paris",
])("%j is a bad reference, whatever the reply", async (reference) => {
  expect(await values({}, reference, "{}", "not JSON")).toEqual(["bad_reference", "bad_reference"]);
});

test("a reference to a schema that could be fetched is not followed", async () => {
  let requests = 0;
  const server = createServer((_, response) =>
    response.setHeader("content-type", "application/schema+json").end(`{"n": ${++requests}}`),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const found = await values({}, { $ref: `http://127.0.0.1:${server.address().port}/schema` }, "{}");
  server.close();
  expect([found, requests]).toEqual([["bad_reference"], 0]);
});

test("a reply that makes a pattern backtrack, or is nested without end, is wrong", async () => {
  expect(await values({}, { pattern: "^(?=a)(a+)+$" }, '"aaa"', `"${"a".repeat(80)}!"`)).toEqual([1, 0]);
  expect(await values({}, { items: { $ref: "#" } }, "[".repeat(50_000) + "]".repeat(50_000))).toEqual([0]);
});

test.each([
  [
    { properties: { a: { type: "integer" } } },
    '{"hasOwnProperty": 1, "constructor": 1}',
    '{"hasOwnProperty": 1, "a": "x"}',
  ],
  [{ properties: { a: {} }, additionalProperties: false }, '{"a": 1}', '{"a": 1, "_id": 1}'],
  [{ uniqueItems: true }, '[{"valueOf": 1}, {"valueOf": 2}]', '[{"valueOf": 1}, {"valueOf": 1}]'],
  [{ required: ["a"] }, '{"a": "use </think> to close"}', '{"b": "</think>"}'],
  [{ type: "number", maximum: 0 }, "0", "3"],
  [{ enum: [{ a: 1, b: 2 }] }, '{"b": 2, "a": 1}', '{"a": 1}'],
  [{ items: [{ type: "string" }] }, '["a", 1]', "[1]"],
  [{ required: ["constructor"] }, '{"constructor": 1}', "{}"],
])("%j takes %s and not %s", async (schema, right, wrong) => {
  expect(await values({}, schema, right, wrong)).toEqual([1, 0]);
});

const suite = outsideData("open-ended/json-schema.jsonl");
test.skipIf(!suite)("json-schema agrees with the JSON Schema Test Suite, but for ids that are files", async () => {
  const found = await Promise.all(suite.map(({ completion, reference }) => scoreOf({}, reference, completion)));
  const differing = suite.flatMap(({ expected, reference }, at) =>
    found[at] === expected ? [] : `${found[at]} ${reference.$id?.slice(0, 5)}`,
  );
  expect(differing).toEqual(Array(4).fill("bad_reference file:"));
});

test("qa's F1 counts shared words with repeats, and yes and no only whole", () => {
  const f1 = (answer, target) => scoreWith(qa, { mode: "f1" })(`<answer>${answer}</answer>`, target).value;
  const found = [f1("the New York", "new york"), f1("York York", ["Paris", "New York"]), f1("yes no", "yes")];
  expect(found).toEqual([1, 0.5, 0]);
});

const followed = async (completion, reference) =>
  (await ifeval.score(completion, reference, rolloutOf({ completion }), ifeval.options.parse({}))).value;
const typed = (id, kwargs = null) => [{ instruction_id: [id], kwargs: [kwargs] }];
const named = (func_name, kwargs = {}) => JSON.stringify({ func_name, N: null, quantifier: null, ...kwargs });

test.each([
  ["[{'instruction_id': ['punctuation:punctuation_dot'], 'kwargs': [None]}]", "Tea", "Tea."],
  [[JSON.stringify(typed("count:count_unique")[0])], "One, two.", "One. Two."],
  [typed("copy:copy", { prompt_to_repeat: "Say hi." }), "<answer>say hi.</answer>", "<answer></answer>"],
  [
    typed("copy:repeat_phrase", { phrase: "Time heals all wounds", small_n: 1 }),
    "Time mends all wounds",
    "Time heals all wounds",
  ],
  [
    typed("keywords:keyword_specific_position", { keyword: "tea", n: 2, m: 3 }),
    "Hi. Well, tea it is.",
    "Hi. Well tea it is.",
  ],
  [typed("last_word:last_word_sent", { last_word: "now" }), "Go now! Stop now.", "Go now! Stop."],
  [typed("detectable_format:sentence_hyphens"), "I woke.-I ate.", "I woke. I ate."],
  [typed("detectable_format:bigram_wrapping"), "<<I woke>> up", "<<I>> woke"],
  [named("verify_keywords", { keyword_list: ["tea"] }), "Tea.", "Milk."],
  [named("validate_word_constraint", { N: 2, quantifier: "around" }), "a b c", "a b c d"],
  [named("validate_paragraphs", { N: 2, i: 2, first_word: "so" }), "A\n\nSo b", "So\n\nb"],
  [named("validate_choice", { options: ["yes", "no"] }), "yes", "y"],
  [named("validate_choice", { options: "I know or I do not" }), "I know", "I"],
  [typed("count:count_increment_word", { keyword1: ["a"], keyword2: ["b"] }), "a b b", "a b"],
  [named("verify_paragraph_count", { N: 2 }), "a\n* * *\nb", "a\n\nb"],
])("ifeval reads %j", async (reference, right, wrong) => {
  expect([await followed(right, reference), await followed(wrong, reference)]).toEqual([1, 0]);
});

const cases = outsideData("open-ended/instructions.jsonl");
test.skipIf(!cases)("ifeval differs from open-instruct's checker on four cases", async () => {
  const found = await Promise.all(cases.map(({ completion, reference }) => followed(completion, reference)));
  expect(cases.filter(({ expected }, at) => found[at] !== expected).map(({ id }) => id)).toEqual([
    "keywords:start_end/10",
    "first_word:first_word_sent/12",
    "count:counting_composition/12",
    "detectable_format:sentence_hyphens/12",
  ]);
});
