import { expect, test } from "vitest";
import { FieldFinder } from "../../src/records/fields.js";
import { readRecord } from "../../src/records/read-record.js";
import { reshaped } from "../../src/records/shapes.js";

const read = (record) => readRecord(reshaped(record, {}), 0, new FieldFinder({}));
const choice = (index, content, more = {}) => ({ index, message: { content, ...more }, finish_reason: "stop" });
const batchLine = (body) => ({ id: "batch_1", custom_id: "q", response: { status_code: 200, body }, error: null });

test("a batch's choices are a whole group, in the order of their indexes and with their reasoning", () => {
  const choices = [choice(1, "b", { reasoning: "hm" }), { ...choice(0, null), finish_reason: "length" }];
  expect(read(batchLine({ choices, usage: { completion_tokens: 9 } }))).toMatchObject({
    kind: "whole",
    group: "q",
    rollouts: [
      { id: "q-0", completion: "", finish_reason: "length", completion_tokens: undefined },
      { id: "q-1", completion: "<think>hm</think>b", finish_reason: "stop" },
    ],
  });
});

test("a lone choice is a member, and has the reply's count of tokens", () => {
  expect(read(batchLine({ choices: [{ text: "a" }], usage: { completion_tokens: 9 } }))).toMatchObject({
    kind: "member",
    rollouts: [{ id: "q", completion: "a", completion_tokens: 9 }],
  });
});

test("a failed request is rejected with the server's reason", () => {
  expect(() => read(batchLine({ error: { message: "too long" } }))).toThrow('"q" gave no completion: too long');
  expect(() => read({ custom_id: "q", response: null, error: { message: "expired" } })).toThrow("expired");
});

test("verl's uid gives the group, so equal prompts stay apart", () => {
  const dumped = { input: "p", output: "c", gts: "1", score: 1, step: 3, uid: "a_b_12_0" };
  expect(read(dumped).rollouts).toMatchObject([{ id: "a_b_12_0", group: "a_b", step: 3, reference: "1" }]);
});

test("verifiers' truncated and failed rollouts say so", () => {
  const result = { example_id: 0, prompt: "p", completion: [{ role: "assistant", content: "c" }], answer: "1" };
  expect(read({ ...result, is_truncated: true }).rollouts).toMatchObject([{ group: "0", finish_reason: "length" }]);
  const failed = { ...result, is_truncated: false, completion: [], error: { error: "ModelError" } };
  expect(read(failed).rollouts).toMatchObject([{ finish_reason: "abort" }]);
  expect(read({ ...failed, completion: "[]" }).rollouts).toEqual(read(failed).rollouts);
  expect(read({ ...failed, completion: "[]", error: null }).rollouts[0].finish_reason).toBeUndefined();
});

test("a question's own choices are no reply", () => {
  const record = { custom_id: "q", choices: ["A", "B"], response: "A" };
  expect(reshaped(record, {})).toBe(record);
});

test("NeMo Gym's rollouts are grouped by their task's index, and say when they were cut off", () => {
  const output = [{ type: "reasoning", summary: [{ text: "hm" }] }];
  const response = { output, usage: { output_tokens: 5 }, incomplete_details: { reason: "max_output_tokens" } };
  const saved = { id: 9, _ng_task_index: 0, _ng_rollout_index: 2, response, expected_answer: "4", question: "q" };
  expect(read({ ...saved, responses_create_params: { instructions: "s", input: "p" } }).rollouts).toMatchObject([
    {
      ...{ id: "0-2", group: "0", completion: output, reference: "4", finish_reason: "length", completion_tokens: 5 },
      prompt: [
        { role: "system", content: "s" },
        { role: "user", content: "p" },
      ],
    },
  ]);
});

test("a trace of verifiers is read along its last branch, from the first message that was sampled", () => {
  const node = (parent, role, content, sampled = false) => ({ parent, message: { role, content }, sampled });
  const nodes = [node(undefined, "user", "e"), node(0, "assistant", "shown"), node(1, "user", "q")];
  nodes.push(node(2, "assistant", "left", true), node(2, "assistant", "last", true));
  const trace = { nodes, calls: [{ finish_reason: "length" }], rewards: { a: { score: 1, weight: 0.5 }, b: null } };
  const episode = { id: "e", task: { data: { idx: 3, answer: "4" } }, env: { name: "t" }, run: { work: { step: 2 } } };
  const judge = { agent: { trainable: false }, nodes: [] };
  expect(read({ ...episode, traces: [trace, judge] }).rollouts).toMatchObject([
    {
      ...{ id: "e", group: "3", task: "t", step: 2, reference: "4", finish_reason: "length", fields: { reward: 0.5 } },
      prompt: [{ content: "e" }, { content: "shown" }, { content: "q" }],
      completion: [{ content: "last" }],
    },
  ]);
  expect(read({ ...episode, group: { id: "g" }, traces: [] }).rollouts).toMatchObject([
    { group: "g", finish_reason: "abort" },
  ]);
  const replying = (root_reply) => read({ ...episode, traces: [{ ...trace, root_reply }] }).rollouts[0].completion;
  expect([replying("left"), replying("joined")]).toMatchObject([[{ content: "left" }], "joined"]);
  expect(() => read({ ...episode, traces: [{ nodes: [node(0, "user", "q")] }] })).toThrow("no such parent");
});
