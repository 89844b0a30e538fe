import { expect, test } from "vitest";
import { completionText } from "../../src/model/messages.js";
import { FieldFinder, noReference } from "../../src/records/fields.js";
import { keptFields } from "../../src/records/keep.js";
import { readRecord, stepOfFile } from "../../src/records/read-record.js";

const read = (record, map = {}) => readRecord(record, 7, new FieldFinder(map));
const one = (record, map = {}) => read(record, map).rollouts[0];

test("aliases are read in order of preference, and reported", () => {
  const finder = new FieldFinder({});
  const record = {
    answer: "no",
    solution_str: "no",
    response: "x",
    reward_model: { ground_truth: 3 },
    example_id: 2n ** 64n,
    data_source: "t",
    extra_info: { a: 1 },
  };
  expect(readRecord(record, 7, finder).rollouts).toMatchObject([
    { id: "7", group: "18446744073709551616", task: "t", completion: "x", reference: 3, metadata: { a: 1 } },
  ]);
  expect(finder.aliasesUsed()).toContain("reference=reward_model.ground_truth");
  expect(finder.aliasesUsed()).not.toContain("reference=answer");
  expect(readRecord({ completion: "y" }, 8, finder).rollouts).toMatchObject([
    { reference: undefined, task: undefined },
  ]);
});

test("a vague name is taken only as the sole candidate", () => {
  expect(one({ output: "x", answer: "1" }).reference).toBe("1");
  expect(one({ output: "x", answer: "1", label: true }).reference).toBe("1");
  expect(one({ output: "x", label: false }).reference).toBeUndefined();
  expect(() => one({ output: "x", answer: "1", label: "2" })).toThrow("--map reference=");
  expect(one({ output: "x", answer: "1", label: "2" }, { reference: "label" }).reference).toBe("2");
  expect(one({ answer: "x", label: "2" }, { completion: "answer" })).toMatchObject({ completion: "x", reference: "2" });
});

test("a missing completion lists the fields that were there", () => {
  expect(() => one({ text: "x", gold: 1 })).toThrow(/text, gold.*--map completion=/);
});

test.each([
  [[1], "a list"],
  [{ completion: 5 }, '"completion" must be text'],
  [{ completion: ["a", "b"] }, '"completion" must be text'],
  [{ completions: [] }, "empty list"],
  [{ completion: "x", group: {} }, '"group" must be'],
  [{ completion: "x", group: "g", group_size: 0 }, '"group_size" must be'],
  [{ completion: "x", step: 1.5 }, '"step" must be'],
  [{ completions: ["a", "b"], completion_tokens: [1] }, "1 items for 2"],
  [{ messages: [{ role: "user", content: "hi" }] }, "no assistant turn"],
  [{ completion: [{ role: "user", content: "hi" }] }, "no assistant turn"],
  [{ completion: [{ role: "assistant", parts: [] }] }, 'no "content"'],
  [{ type: "group_end" }, 'needs "group"'],
])("%j is refused", (record, message) => {
  expect(() => read(record)).toThrow(message);
});

test("messages split at the first assistant turn, and the last text is the completion", () => {
  const user = { role: "user", content: "Q" };
  const turns = [
    { role: "assistant", content: "first" },
    {
      role: "assistant",
      content: [
        { type: "text", text: "la" },
        { type: "image", text: "no" },
        { type: "text", text: "st" },
      ],
    },
    { role: "assistant", content: null, tool_calls: [{}] },
    { role: "tool", content: "result" },
  ];
  const rollout = one({ messages: [user, ...turns] });
  expect(rollout).toMatchObject({ prompt: [user], completion: turns });
  expect(completionText(rollout.completion)).toBe("last");
});

test("the default group follows the prompt and the reference alone", () => {
  const group = (fields) => one({ completion: "x", prompt: "p", reference: { a: 1, b: 2 }, ...fields }).group;
  expect(group({ completion: "y", reference: { b: 2, a: 1 } })).toBe(group({}));
  expect(new Set([group({}), group({ prompt: "q" }), group({ reference: 1 })]).size).toBe(3);
  expect(read({ completion: "x" })).toMatchObject({ kind: "ungrouped", size: 1 });
});

test("a list of completions is a whole group", () => {
  expect(read({ id: "q", responses: ["a", "b"], finish_reason: ["stop", "abort"] })).toMatchObject({
    kind: "whole",
    size: 2,
    rollouts: [
      { id: "q-0", completion: "a" },
      { id: "q-1", finish_reason: "abort" },
    ],
  });
});

test("a mapped group that is missing is refused, rather than replaced by the default", () => {
  expect(() => one({ completion: "x", prompt: "p", uid: 1 }, { group: "uuid" })).toThrow(/no "uuid".*uid/);
  expect(read({ type: "group_end", group: "g" }, { group: "uid" }).group).toBe("g");
});

test("SGLang's finish reason and Gemma's role are understood", () => {
  const rollout = one({ completion: [{ role: "model", content: "x" }], finish_reason: { type: "abort" } });
  expect([completionText(rollout.completion), rollout.finish_reason]).toEqual(["x", "abort"]);
});

test("a row keeps its own share of a whole group, and reads back as one rollout", () => {
  const kept = (record, keep, map = {}) => {
    const { rollouts, found } = read(record, map);
    return JSON.parse(`{${keptFields(keep, map)(rollouts[1], undefined, found).slice(1)}}`);
  };
  const common = { reference: ["x", "y"], info: { tests: [1, 2] }, tags: [1, 2, 3] };
  const record = { responses: ["a", "b"], completion_ids: [[1], [2, 3]], old: { rm: [0, 1] }, ...common };
  expect(kept(record, "all")).toEqual({ completion: "b", completion_ids: [2, 3], old: { rm: 1 }, ...common });
  expect(kept(record, ["responses", "completion", "old.rm"])).toEqual({ completion: "b", "old.rm": 1 });
  expect(kept({ info: { texts: ["a", "b"] } }, "all", { completion: "info.texts" })).toEqual({ info: { texts: "b" } });
  const turns = ["a", "b"].map((content) => ({ role: "assistant", content }));
  expect(read(kept({ completions: ["a", turns] }, "all")).rollouts).toMatchObject([{ completion: turns }]);
});

test("NaN is absent", () => {
  const gaps = ["id", "group", "task", "step", "prompt", "group_size", "completion_tokens", "reference"];
  const record = { ...Object.fromEntries(gaps.map((name) => [name, Number.NaN])), completion: "x", gts: 1 };
  expect(one(record)).toMatchObject({ id: "7", group: "7", task: undefined, step: undefined, reference: 1 });
  expect(read({ ...record, type: "group_end", group: "g", size: Number.NaN }).kind).toBe("marker");
  expect(() => one({ completion: Number.NaN })).toThrow('"completion" is NaN');
});

test("keys are spelt as freely as a table's headers", () => {
  const finder = new FieldFinder({});
  const readAny = (record) => readRecord(finder.respelt(record), 7, finder).rollouts[0];
  const plain = { _id: {}, group: "b", Group: "other", completion: "y" };
  for (const group of ["a", "b"]) {
    const record = { Id: 1, Group: group, Completion: "x", GroundTruth: 2, Note: 3 };
    expect(readAny(record)).toMatchObject({ id: "1", group, completion: "x", reference: 2, fields: { Note: 3 } });
    expect(finder.respelt(plain)).toBe(plain);
    expect(readAny(plain)).toMatchObject({ id: "7", group: "b", completion: "y" });
  }
  expect(() => readAny({ Group: 1, GROUP: 2, completion: "x" })).toThrow('two fields could be "group"');
});

test("an empty reference is told from a missing one", () => {
  expect(noReference({ completion: "x", ground_truth: null })).toBe("the reference is empty");
  expect(noReference({ completion: "x", gold: null })).toMatch(/gold \(empty\).*--map reference=/);
});

test("media, uid and group_index set problems with the same text apart, and nothing else does", () => {
  const finder = new FieldFinder({});
  const groupOf = (fields) => readRecord({ prompt: "p", completion: "c", reference: "1", ...fields }, 0, finder).group;
  for (const name of ["images", "image", "Image URL", "videos", "audio", "multi_modal_data", "uid", "group_index"]) {
    const [a, b, again] = [0, 1, 0].map((value) => groupOf({ [name]: value }));
    expect([a === b, a === again], name).toEqual([false, true]);
  }
  const others = [{}, { seed: 1 }, { images: [] }, { image: null }, { uid: "" }, { id: "a", uid: "a" }];
  expect(others.map(groupOf)).toEqual(others.map(() => "b2f50ed7f7ecbd00726e"));
  expect(read({ prompt: "p", completion: "c", reference: "1", uid: "a" }, { id: "uid" }).group).toBe(
    "b2f50ed7f7ecbd00726e",
  );
  expect(groupOf({ group: "g", uid: "a" })).toBe("g");
});

test.each([
  ["out/step_7.jsonl", 7],
  ["rollouts-step007-rank1.jsonl.gz", 7],
  ["out/global_step_7/rank0.jsonl", 7],
  ["step_1/step_0.jsonl", 0],
  ["out/7.jsonl", undefined],
  ["multistep2.jsonl", undefined],
  ["step_7/out/rank0.jsonl", undefined],
])("the step of %s is %s", (path, step) => {
  expect(stepOfFile(path)).toBe(step);
});
