import { expect, test } from "vitest";
import { stringify } from "yaml";
import { verlRubrics } from "../../src/config/trainers/verl-routes.js";
import { folder, run } from "../support/command.js";
import { outsideData } from "../support/data.js";

const HEADER = `# verl's and siiRL's data_source names, each with the rubric that docs/rewards.md describes. Copy it to change it.
# Generated from src/config/trainers/verl-routes.ts by: npx vitest run test/config/routes -u
`;
const score = (config, input) => run(["score", "--config", config, "--advantage", "none"], input);
const file = (text) => folder({ "c.yaml": text })("c.yaml");
const rewards = ({ rows }) => rows.toSorted((a, b) => a.id - b.id).map(({ reward }) => reward);

test("the example is the routing that a verl file gets", async () => {
  await expect(HEADER + stringify({ rubrics: verlRubrics() }, { aliasDuplicateObjects: false })).toMatchFileSnapshot(
    "../../examples/verl.yaml",
  );
});

test("each data_source has its scorer, dapo's penalty is added to all, and an unknown one is rejected", async () => {
  const cases = [
    ["openai/gsm8k", "#### 4", 1],
    ["HuggingFaceH4/MATH-500", "\\boxed{4}", 1],
    ["AIME24", "\\boxed{4}", 1],
    ["aime24", "\\boxed{4}", -1],
    ["math", "Answer: 4", 1],
    ["numina_cn_k12", "The answer is 8/2.", 1],
    ["hiyouga/geometry3k", "\\boxed{4}", 0.9],
    ["hiyouga/geometry3k", "<think>a</think>\\boxed{5}", 0.1],
    ["searchR1_nq", "<answer>4</answer>", 1],
    ["mm_eureka", "<think>a</think><answer>4</answer>", 0.95],
  ];
  const input = [...cases, ["other", "4"]].map(([data_source, response]) => ({
    data_source,
    response,
    ground_truth: "4",
    completion_tokens: 90,
  }));
  const dapo = `reward_model:
  reward_manager: dapo
  reward_kwargs: { max_resp_len: 100, overlong_buffer_cfg: { enable: true, len: 20 } }`;
  for (const [config, penalty] of [
    ["examples/verl.yaml", 0],
    [file("custom_reward_function: { path: null }"), 0],
    [file(dapo), 0.5],
  ]) {
    const result = await score(config, input);
    expect(rewards(result)).toEqual(cases.map(([, , reward]) => expect.closeTo(reward - penalty)));
    expect(result.status).toBe(3);
    expect(result.err).toContain('no rubric for the task "other"');
  }
});

const geo3k = outsideData("peers/scorer-cases.jsonl")?.filter(
  ({ scorer, options, peer_bug }) => scorer === "verl.geo3k" && !peer_bug && Object.keys(options).length === 0,
);

test.skipIf(!geo3k)("geo3k scores as in verl, but for a fraction that is not in lowest terms", async () => {
  const input = geo3k.map(({ response, ground_truth }) => ({ task: "hiyouga/geometry3k", response, ground_truth }));
  const got = rewards(await score("examples/verl.yaml", input));
  const differing = geo3k.filter(({ score }, index) => Math.abs(score - got[index]) > 1e-9 || got[index] === undefined);
  expect(differing.map(({ response }) => response)).toEqual(["<think>work</think> \\boxed{\\frac{2}{4}}"]);
});

test("LoongSage's bcp and dapo_math are ours, with each source's own limit", async () => {
  const config = file(`data_source: { max_response_len_per_trajectory: 100 }
data_sources:
  - reward: { name: bcp }
  - reward: { name: dapo_math }
  - reward: { name: dapo_math, overlong_penalty_length: 20 }
  - { reward: { name: dapo_math, overlong_penalty_length: 200 }, max_response_len_per_trajectory: 50 }`);
  const finish = { function: { name: "finish", arguments: '{"answer":"4"}' } };
  const input = ["0", "1", "2", "3"].map((task) => ({
    task,
    completion: [{ role: "assistant", content: "Answer: 4<|im_end|>", tool_calls: [finish] }],
    reference: { ground_truth: "4", style: "rule" },
    completion_tokens: 120,
  }));
  expect(rewards(await score(config, input))).toEqual([1.2, 1, -1, 0.4].map((value) => expect.closeTo(value)));
});
