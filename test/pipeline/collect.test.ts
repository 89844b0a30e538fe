import { from, map } from "rxjs";
import { TestScheduler } from "rxjs/testing";
import { expect, test } from "vitest";
import { Collector, collect } from "../../src/pipeline/collect.js";
import { Credits } from "../../src/pipeline/credits.js";
import { assigned, end, scores, tick } from "../support/events.js";

const defaults = { timeoutMs: 100, lateWindowMs: 1000, maxOpen: 100, maxBytes: 1e6, ordered: false };
const operator = (options) => collect(new Collector({ ...defaults, credits: new Credits(1), ...options }));
const brief = (groups) =>
  groups.map((g) => `${g.key}:${g.members.map((m) => m.reward)} ${g.late ? "late" : g.closedBy}`);

/** Takes spans and ticks, and scores each rollout with its position. */
function outcome(options, ...steps) {
  let position = 0;
  const events = steps.flatMap((step) => {
    if (step.type) return [step];
    const batch = assigned(step);
    return batch.assignment.count === 0
      ? [batch]
      : [batch, scores(batch, 0, ...Array.from(batch.assignment.lineOf, () => position++))];
  });
  const groups = [];
  from(events)
    .pipe(operator(options))
    .subscribe({ next: (more) => groups.push(...brief(more)), error: (error) => groups.push(error) });
  return groups;
}
const marker = (key, size) => [key, 0, size];

test.each([
  [false, "--x-y|", { x: ["b:1,3 size"], y: ["a:0,2 size"] }],
  [true, "----y|", { y: ["a:0,2 size", "b:1,3 size"] }],
])("with ordered %s, scores that arrive out of order take their places", (ordered, expected, values) => {
  const batch = assigned("a", "b", "a", "b");
  const events = { p: batch, 0: scores(batch, 0, 0), 1: scores(batch, 1, 1, 2), 3: scores(batch, 3, 3), t: tick(1) };
  new TestScheduler((actual, wanted) => expect(actual).toEqual(wanted)).run(({ cold, expectObservable }) => {
    expectObservable(cold("p31t0|", events).pipe(operator({ size: 2, ordered }), map(brief))).toBe(expected, values);
  });
});

test("a key that closed by size opens a new group, and a stated size wins", () => {
  expect(outcome({ size: 2 }, ["a", 5], ["b", 3, 3], end())).toEqual([
    "a:0,1 size",
    "a:2,3 size",
    "b:5,6,7 size",
    "a:4 input_end",
  ]);
});

test("a marker closes its group once the rollouts that it counts have come", () => {
  expect(outcome({}, "a", marker("a"))).toEqual(["a:0 marker"]);
  expect(outcome({ size: 8 }, "a", marker("a", 2), "a")).toEqual(["a:0,1 marker"]);
  expect(outcome({ size: 8 }, marker("a", 2), "a", "a")).toEqual(["a:0,1 marker"]);
});

test("a marker that trails a full group does not touch the next one", () => {
  expect(outcome({ size: 2 }, ["a", 2], marker("a", 2), ["a", 2])).toEqual(["a:0,1 size", "a:2,3 size"]);
  expect(outcome({}, ["a", 1, 1], marker("a", 1), ["a", 2, 2])).toEqual(["a:0 size", "a:1,2 size"]);
});

test("a group times out from its first rollout, and only its missing members are late", () => {
  expect(outcome({ size: 3 }, "a", tick(99), "a", "b", tick(100), "a", ["a", 3])).toEqual([
    "a:0,1 timeout",
    "a:3 late",
    "a:4,5,6 size",
  ]);
});

test("stragglers are not expected for ever", () => {
  expect(outcome({ size: 2 }, "a", tick(100), tick(1100), ["a", 2])).toEqual(["a:0 timeout", "a:1,2 size"]);
});

test.each([
  [{ maxOpen: 1 }, "group.max_open"],
  [{ maxBytes: 600 }, "group.max_bytes"],
])("passing %j stops the input, emits everything and then fails", (limit, setting) => {
  const credits = new Credits(1);
  const groups = outcome({ ...limit, credits }, "a", "b", end("shutdown"));
  expect(credits.closed.aborted).toBe(true);
  expect(groups).toMatchObject(["a:0 shutdown", "b:1 shutdown", { message: expect.stringContaining(setting) }]);
});
