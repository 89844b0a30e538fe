import { expect, test } from "vitest";
import { qa } from "../../src/rewards/answers/qa.js";
import { cosineLength } from "../../src/rewards/format/cosine-length.js";
import { overlong } from "../../src/rewards/format/overlong.js";
import { regex } from "../../src/rewards/format/regex.js";
import { repetition } from "../../src/rewards/format/repetition.js";
import { thinkFormat } from "../../src/rewards/format/think-format.js";
import { xmlFormat } from "../../src/rewards/format/xml-format.js";
import { bcp } from "../../src/rewards/judges/bcp.js";
import { verlDapo } from "../../src/rewards/verl/dapo.js";
import { verlGsm8k } from "../../src/rewards/verl/gsm8k.js";
import { verlMath } from "../../src/rewards/verl/math.js";
import { scoreWith } from "../support/reward.js";

const values = (reward, options, texts, reference?) =>
  texts.map((text) => scoreWith(reward, options)(text, reference).value);

test("qa takes any target, in any of the reference's forms", () => {
  for (const reference of ["Elm", ["oak", "", "elm"], { target: "the elm" }, '{"target":["elm"]}']) {
    const texts = ["<answer>An ELM.</answer>", "<answer>not elm</answer>", "<think><answer>elm</answer></think>"];
    expect(values(qa, {}, texts, reference)).toEqual([1, 0, 0]);
  }
  expect(values(qa, {}, ["<answer>a</answer>", "<answer>the</answer>", "<answer>.</answer>"], "A")).toEqual([1, 0, 0]);
  expect(values(qa, { substring: true }, ["<answer>an elm tree</answer>", "<answer>el</answer>"], "elm")).toEqual([
    1, 0,
  ]);
});

const call = (name, input) => ({ role: "assistant", tool_calls: [{ function: { name, arguments: input } }] });
const search = (...query_list) => call("search", JSON.stringify({ query_list }));
const finish = (answer) => call("finish", { answer });

test("bcp adds process to outcome, and only the outcome is correct", () => {
  const score = (messages, options = {}) => scoreWith(bcp, options)(messages, { ground_truth: "The Heron" });
  const research = [search("a", "b"), call("open_page", "{not json")];
  expect(score([...research, finish("heron!")])).toMatchObject({ value: 1.5, correct: true });
  expect(score([...research, finish("heron"), finish("e")])).toMatchObject({ value: 0.5, correct: false });
  expect(score([search("a"), search("a"), finish("")])).toMatchObject({ value: 0.2, correct: false });
  expect(["e", "", null].map((answer) => score([finish(answer)], { substring: true }).value)).toEqual([1.2, 0.2, 0.2]);
  expect(score([call("x", {}), { ...finish("heron"), role: "tool" }]).value).toBe(0);
  expect(score("heron")).toMatchObject({ value: 0, explanation: "no tool is called" });
});

test("think-format follows the chat template, and can ask for an answer", () => {
  const texts = ["<think>a</think>b", "a</think>b", "<think>a</think>\n<|im_end|>"];
  expect(values(thinkFormat, {}, texts)).toEqual([1, 0, 1]);
  expect(values(thinkFormat, { opened_by_prompt: true }, texts)).toEqual([1, 1, 1]);
  expect(values(thinkFormat, { require_answer: true }, texts)).toEqual([1, 0, 0]);
});

test("xml-format wants each block once and in order", () => {
  const texts = [
    "<think>\na\n</think>\n<answer>\nb\n</answer>\n",
    "<think>a</think><answer>b</answer>",
    "<think>a</think> so <answer>b</answer>",
    "<answer>b</answer><think>a</think>",
    "<think>a</think><answer>b",
  ];
  expect(values(xmlFormat, {}, texts)).toEqual([1, 1, 0, 0, 0]);
  expect(values(xmlFormat, { own_lines: true }, texts)).toEqual([1, 0, 0, 0, 0]);
  expect(values(xmlFormat, { allow_text: true }, texts)).toEqual([1, 1, 1, 0, 0]);
  expect(values(xmlFormat, { mode: "partial" }, texts)).toEqual([1, 1, 1, 1, 0.75]);
});

test("regex searches, matches whole or forbids, and refuses a pattern that it cannot run", () => {
  const texts = ["AB", "xab", "x"];
  expect(values(regex, { pattern: "(?i)ab" }, texts)).toEqual([1, 1, 0]);
  expect(values(regex, { pattern: "(?i)ab", whole: true }, texts)).toEqual([1, 0, 0]);
  expect(values(regex, { pattern: "ab", forbid: true }, texts)).toEqual([1, 0, 1]);
  for (const pattern of ["(", "(a)\\1"]) expect(() => scoreWith(regex, { pattern })).toThrow("RE2");
});

test("cosine-length favours short right answers and long wrong ones, and stops at max_len", () => {
  const score = scoreWith(cosineLength, { max_len: 100 });
  const curve = (text) => [0, 50, 100, 200].map((completion_tokens) => score(text, "4", { completion_tokens }).value);
  expect(curve("\\boxed{8/2}")).toEqual([1, 0.75, 0.5, 0.5]);
  expect(curve("<think>4")).toEqual([-1, -0.75, -0.5, -0.5]);
  const options = { max_len: 9, accuracy: "gsm8k", accuracy_options: { format_score: 0.1 } };
  expect(scoreWith(cosineLength, options)("#### 5", "4", { completion_tokens: 0 })).toMatchObject({
    value: -1,
    correct: false,
  });
  expect(() => scoreWith(cosineLength, { max_len: 9, accuracy_options: { requir: "boxed" } })).toThrow("did you mean");
});

test("length rewards say that token counts are missing", () => {
  for (const score of [scoreWith(cosineLength, { max_len: 9 }), scoreWith(overlong, { max_tokens: 9, buffer: 1 })]) {
    expect(score("4", "4")).toMatchObject({ code: "invalid", message: expect.stringContaining("completion_tokens") });
  }
});

test("repetition counts n-grams of words, characters or tokens", () => {
  expect(values(repetition, {}, ["", "a a", "a b c d", "a b A B a b"])).toEqual([0, 0, 0, -0.5]);
  expect(values(repetition, { unit: "characters", ngram_size: 1, max_penalty: -2 }, ["好好好好"])).toEqual([-1.5]);
  const tokens = scoreWith(repetition, { unit: "tokens", ngram_size: 2 });
  expect(tokens("x", null, { completion_ids: [1, 2, 1, 2, 1] }).value).toBe(-0.5);
  expect(tokens("x", null).code).toBe("invalid");
});

test.each([qa, bcp, verlGsm8k, verlMath, verlDapo])("$name fails on an unusable reference", (reward) => {
  for (const reference of [undefined, null, " ", [], { other: 1 }]) {
    expect(scoreWith(reward)("", reference).code).toBe("bad_reference");
  }
});

test.each([
  [qa, {}],
  [bcp, { substring: true }],
  [thinkFormat, {}],
  [xmlFormat, { own_lines: true }],
  [regex, { pattern: "(?s)(a+)+b|</think>.*\\\\boxed\\{.*!" }],
  [repetition, {}],
  [verlGsm8k, {}],
  [verlMath, {}],
  [verlDapo, {}],
])("a long, degenerate completion is scored at once (%#)", (reward, options) => {
  for (const piece of ["a", " ", "1", ".", "-", "=", "\\frac1", "<answer>", "</think>\\boxed{", "Answer:"]) {
    const run = piece.repeat(300_000 / piece.length);
    const started = performance.now();
    for (const completion of [run, `<answer>\\boxed{${run}}</answer>`, [finish(run)]]) {
      expect(scoreWith(reward, options)(completion, "4").status).toBe("scored");
    }
    expect(performance.now() - started).toBeLessThan(3000);
  }
});
