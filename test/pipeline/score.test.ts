import { TestScheduler } from "rxjs/testing";
import { expect, test } from "vitest";
import { score } from "../../src/pipeline/score.js";

function marbles(input, runs, expected) {
  const returned = [];
  const scheduler = new TestScheduler((actual, wanted) => expect(actual).toEqual(wanted));
  const tick = { type: "tick" };
  scheduler.run(({ cold, expectObservable }) => {
    const batch = (lines) => ({ type: "batch", lines, release() {} });
    const executor = { run: (lines) => cold(runs[lines]) };
    const credits = { give: () => returned.push(scheduler.now()) };
    const values = { A: "A", B: "B", a: "a", b: "b", t: tick };
    expectObservable(cold(input, { x: batch("x"), y: batch("y"), t: tick }).pipe(score(executor, credits))).toBe(
      expected,
      values,
    );
  });
  return returned;
}

// Capitals are assignments, and small letters their scores.
test("a slow batch delays neither the scores nor the credit of a later one", () => {
  expect(marbles("xy|", { x: "-A-------a|", y: "-Bb|" }, "-ABb-----a|")).toEqual([4, 10]);
});

test("assignments, and ticks between them, leave in input order", () => {
  expect(marbles("xty|", { x: "------A-------a|", y: "Bb|" }, "------(AtBb)--a|")).toEqual([6, 15]);
});

test("a failure of the executor ends the stream", () => {
  marbles("xy|", { x: "-A---a|", y: "--#" }, "-A-#");
});
