import { expect, test } from "vitest";
import { failed, scoreOfResult } from "../../src/rewards/result.js";
import { router } from "../../src/rewards/router.js";
import { Rubric } from "../../src/rewards/rubric.js";

const FAIL = Symbol("fail");
const rubricOf = (terms) => new Rubric(Object.entries(terms).map(([name, term]) => ({ name, weight: 1, ...term })));

async function reward(terms) {
  const rubric = rubricOf(terms);
  const run = async (index) => {
    const { gives } = rubric.terms[index];
    return gives === FAIL ? failed("threw", "no") : scoreOfResult(gives);
  };
  return rubric.reward(await rubric.score(run));
}

test.each([
  ["the weighted sum", { a: { gives: 1 }, b: { gives: 0.5, weight: -4 } }, -1],
  ["a skipped term adds nothing", { a: { gives: 1 }, b: { gives: null } }, 1],
  ["nothing scored is null", { a: { gives: null } }, null],
  ["a failure is null, not 0", { a: { gives: 1 }, b: { gives: FAIL } }, null],
  ["a fallback is weighted", { a: { gives: FAIL, fallback: -1, weight: 2 } }, -2],
  ["an observer cannot spoil a reward", { a: { gives: 1 }, b: { gives: FAIL, weight: 0 } }, 1],
  ["an observer cannot make one", { a: { gives: null }, b: { gives: 1, weight: 0 } }, null],
  ["observers alone give 0", { a: { gives: 1, weight: 0 } }, 0],
  ["requires, met", { b: { gives: 2, requires: "a" }, a: { gives: 1 } }, 3],
  [
    "requires follows correct, not the value",
    { a: { gives: { value: 0.1, correct: false } }, b: { gives: FAIL, requires: "a" } },
    0.1,
  ],
  ["unless, met", { a: { gives: 0 }, b: { gives: 2, unless: "a" } }, 2],
  ["unless, not met", { a: { gives: 1 }, b: { gives: FAIL, unless: "a" } }, 1],
  ["an observer's verdict turns a term to 0", { a: { gives: 0, weight: 0 }, b: { gives: 1, requires: "a" } }, 0],
  [
    "an observer's failure does not",
    { a: { gives: FAIL, weight: 0 }, b: { gives: 1, requires: "a" }, c: { gives: 1 } },
    null,
  ],
])("%s", async (_, terms, expected) => {
  expect(await reward(terms)).toBe(expected);
});

test("conditions must name a term and not go round", () => {
  expect(() => rubricOf({ accuracy: {}, b: { requires: "acuracy" } })).toThrow('did you mean "accuracy"');
  expect(() => rubricOf({ a: { unless: "b" }, b: { requires: "a" } })).toThrow("a → b → a");
});

test("tasks go to their own rubric, then the first glob, then the default", () => {
  const route = router(["default", "*math*", "aime{24,25}", "lighteval/math"]);
  expect(["lighteval/math", "a/b/math/c", "aime25", "aime23", undefined].map(route)).toEqual([3, 1, 2, 0, 0]);
  expect(() => router(["a", "b"])("c")).toThrow('no rubric for the task "c"');
});
