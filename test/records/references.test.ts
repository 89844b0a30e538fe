import { expect, test } from "vitest";
import { resolveInputs } from "../../src/io/read/inputs.js";
import { readReferences } from "../../src/io/read/references-file.js";
import { DEFAULT_LIMITS } from "../../src/model/plan.js";
import { FieldFinder } from "../../src/records/fields.js";
import { readRecord } from "../../src/records/read-record.js";
import { ReferenceJoiner } from "../../src/records/references.js";
import { folder } from "../support/command.js";
import { toLines } from "../support/data.js";

async function joining(entries, map = {}) {
  const file = folder({ "gold.jsonl": toLines(entries) })("gold.jsonl");
  const joiner = new ReferenceJoiner(await readReferences(file, { map, ...DEFAULT_LIMITS }), map);
  return (record) => readRecord(joiner.join({ completion: "c", ...record }), 0, new FieldFinder(map)).rollouts[0];
}

test("the file's reference wins, and its other fields fill gaps", async () => {
  const join = await joining([{ PromptId: 7, question: "p", Answer: "new", data_source: "t", kwargs: [1], kl: 1 }]);
  const rollout = join({ group: "7", ground_truth: "old", kl: 2 });
  expect(rollout).toMatchObject({ reference: "new", prompt: "p", task: "t", fields: { kwargs: [1], kl: 2 } });
  expect(join({ group: "7", input: "own" }).prompt).toBe("own");
  expect(join({ group: "8", ground_truth: "old" }).reference).toBe("old");
  expect(() => join({ group: "8" })).toThrow('gold.jsonl has no group "8"');
  expect(() => join({})).toThrow("no group or id to look up");
});

test("each of many entries is found by its id, as a rollout's id or as its group", async () => {
  const join = await joining(Array.from({ length: 2000 }, (_, at) => ({ id: `q${at}`, reference: at })));
  for (let at = 0; at < 2000; at++) {
    expect([join({ id: `q${at}` }).reference, join({ id: "x", group: `q${at}` }).reference]).toEqual([at, at]);
  }
  expect(() => join({ id: "q1", group: "q2" })).toThrow(/lines 3 and 2 .* give that file a "group" field/);
});

test("entries for one group are told apart by task or id, and otherwise must agree", async () => {
  const join = await joining([
    { group: "a", id: 1, task: "x", reference: 1 },
    { group: "a", id: 2, task: "y", reference: 2 },
  ]);
  expect([join({ group: "a", task: "y" }).reference, join({ group: "a", id: 1 }).reference]).toEqual([2, 1]);
  expect(() => join({ group: "a" })).toThrow(/lines 1 and 2 .* both for group "a"/);
  expect(() => join({ group: "b", id: 1 })).toThrow('no group "b"');
});

test("a batch's requests take their group and prompt from the file", async () => {
  const messages = [{ role: "user", content: "p" }];
  const join = await joining([{ custom_id: "r1", prompt_id: "q", answer: 1, body: { messages } }]);
  expect(join({ id: "r1", custom_id: "r1" })).toMatchObject({ group: "q", prompt: messages, reference: 1 });
});

test("--map counts for both files", async () => {
  const join = await joining([{ uid: "a", gold: { value: 5 } }], { group: "uid", reference: "gold.value" });
  expect(join({ uid: "a", gold: { value: 4 } }).reference).toBe(5);
});

test("a record without a key is refused, since order joins nothing", async () => {
  await expect(joining([{ id: 1, answer: 1 }, { answer: 2 }])).rejects.toThrow(
    "line 2: it has neither a group nor an id",
  );
});

test("a file that gives neither references nor prompts is refused, with its columns", async () => {
  await expect(joining([{ group: "a", solution: 1 }])).rejects.toThrow(/no reference and no prompt.*group, solution/);
});

test("a folder of subfolders says that they are skipped", () => {
  expect(() => resolveInputs([folder({ "run/gold.jsonl": "{}" })()])).toThrow("subfolders are skipped");
});
