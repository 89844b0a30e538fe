import { expect, test } from "vitest";
import { whereTermsRun } from "../../src/workers/where-terms-run.js";

const PLAIN = { scope: "rollout", concurrent: false };
const BUILT_IN = { ...PLAIN, builtIn: true };
const ASYNC = { ...PLAIN, concurrent: true };
const JUDGE = { ...ASYNC, builtIn: true, uses: "judge" };
const GROUP = { ...PLAIN, scope: "group" };

/** The terms are named a, b and so on. */
function places(...terms) {
  const specs = terms.map(([spec], at) => ({ name: "abc"[at], use: "some", weight: 1, ...spec }));
  const found = whereTermsRun(
    specs,
    terms.map(([, traits]) => traits),
  );
  return found.map(({ runner, role, deferred, afterGroup }) => {
    const where = runner === "thread" ? `thread${deferred ? " ahead" : ""}` : `${runner} ${role}`;
    return where + (afterGroup ? " after the group" : "");
  });
}

test.each([
  ["a plain function", {}, PLAIN, "thread"],
  ["an async function", {}, ASYNC, "node concurrent"],
  ["an async function that asks for a thread", { isolate: "thread" }, ASYNC, "thread"],
  ["a built-in that asks for a process", { isolate: "process" }, BUILT_IN, "node serial"],
  ["a module that the threads did not load", { isolate: "process" }, undefined, "node serial"],
  ["a judge", {}, JUDGE, "node concurrent"],
  ["batch scope", {}, { ...PLAIN, scope: "batch" }, "node serial"],
  ["group scope", {}, GROUP, "node serial after the group"],
  ["Python", { python: true }, PLAIN, "python serial"],
  [
    "async Python of group scope",
    { python: true },
    { ...GROUP, concurrent: true },
    "python concurrent after the group",
  ],
])("%s", (_, spec, traits, expected) => {
  expect(places([spec, traits])).toEqual([expected]);
});

test.each([
  ["a thread", PLAIN, PLAIN, ["thread", "thread", "thread"]],
  ["a process, for a built-in", ASYNC, BUILT_IN, ["node concurrent", "thread ahead", "thread ahead"]],
  ["a process, for a plug-in", ASYNC, PLAIN, ["node concurrent", "node serial", "node serial"]],
  ["a group", GROUP, PLAIN, Array(3).fill("node serial after the group")],
])("conditions that lead back to %s", (_, first, others, expected) => {
  expect(places([{}, first], [{ requires: "a" }, others], [{ unless: "b" }, others])).toEqual(expected);
});

test.each([
  [JUDGE, "a: a judge cannot run with isolate: thread"],
  [{ ...ASYNC, uses: "sandbox" }, "a: a sandbox cannot run with isolate: thread"],
  [GROUP, "a: group scope cannot run with isolate: thread"],
])("what a thread cannot run is refused one", (traits, message) => {
  expect(() => places([{ isolate: "thread" }, traits])).toThrow(message);
});
