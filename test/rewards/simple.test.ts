import { expect, test } from "vitest";
import { exactMatch } from "../../src/rewards/answers/exact-match.js";
import { match } from "../../src/rewards/answers/match.js";
import { wordle } from "../../src/rewards/answers/wordle.js";
import { field } from "../../src/rewards/basic/field.js";
import { scoreOfResult } from "../../src/rewards/result.js";
import { scoreWith } from "../support/reward.js";

test("match compares the last closed box outside the reasoning", () => {
  const texts = [
    "\\boxed{1}\\boxed{ 4 }",
    "\\boxed{4.0}",
    "4",
    "\\boxed{4",
    "<think>\\boxed{4}</think>",
    "<think>\\boxed{4}",
  ];
  expect(texts.map((text) => scoreWith(match)(text, 4).value)).toEqual([1, 0, 0, 0, 0, 0]);
  expect(scoreWith(match)("no idea", "").code).toBe("bad_reference");
});

test("exact-match ignores outer space, and case unless asked", () => {
  expect(scoreWith(exactMatch)(" Paris\n", { answer: "paris" }).value).toBe(1);
  expect(scoreWith(exactMatch, { case_sensitive: true })("Paris", "paris").value).toBe(0);
  expect(scoreWith(exactMatch)("Paris", null).code).toBe("bad_reference");
});

test("field reads a number, skips null and fails on anything else", () => {
  const at = (r) => scoreWith(field, { path: "metadata.r" })("x", undefined, { extra_info: { r } });
  expect([-0.5, true, "2.5"].map((r) => at(r).value)).toEqual([-0.5, 1, 2.5]);
  expect(at(null).status).toBe("skipped");
  expect([undefined, "", "high", Number.NaN].map((r) => at(r).code)).toEqual([
    "invalid",
    "invalid",
    "invalid",
    "bad_result",
  ]);
});

test("wordle counts whole tenths", () => {
  const guesses = ["FROWN", "NOUSE", "found", "GONE", "POUND", "OOOOO", "POUCH", "PONDS"];
  const values = (options) =>
    guesses.map((word) => scoreWith(wordle, options)(`<guess>${word}</guess>`, "POUND").value);
  expect(values({})).toEqual([0.2, 0.5, 0.8, 0, 1, 0.6, 0.6, 0.6]);
  expect(values({ use_up_letters: true })).toEqual([0.2, 0.5, 0.8, 0, 1, 0.2, 0.6, 0.6]);
  expect(values({ mode: "binary" })).toEqual([0, 0, 0, 0, 1, 0, 0, 0]);
  expect(scoreWith(wordle)("<think><guess>POUND</guess></think> found", "pound")).toMatchObject({
    value: 0.8,
    correct: false,
  });
  expect(scoreWith(wordle, { use_up_letters: true })("EEXXX", "ABCDE").value).toBe(0.1);
});

test.each([
  undefined,
  "1",
  Infinity,
  1e101,
  [1],
  { score: 1 },
  { value: 1, correct: 1 },
  { value: 1, metrics: { a: "b" } },
])("the result %j is bad", (result) =>
  expect(scoreOfResult(result)).toMatchObject({ status: "failed", code: "bad_result" }),
);
