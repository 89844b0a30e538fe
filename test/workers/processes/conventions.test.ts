import { describe, expect, test } from "vitest";
import { folder, run } from "../../support/command.js";
import { lacks } from "../../support/data.js";

const chat = (role, content) => [{ role, content }];
const TEXTS = ["yes", "no!"].map((completion) => ({ group: "g", prompt: "Say it. ", completion, reference: "yes" }));
const CHATS = TEXTS.map((row) => ({ ...row, prompt: chat("user", row.prompt) }));

async function scored(source, rollouts, term = {}) {
  const path = folder({ "r.py": source })("r.py");
  const rubric = { r: { ...term, use: path + (term.use ?? "") } };
  const result = await run(["score", "--workers", "1", "--set", `rubrics.default=${JSON.stringify(rubric)}`], rollouts);
  return { ...result, scores: result.rows.map((row) => row.scores.r) };
}

const FORK = `def compute_score(solution_str, ground_truth, step, format_score=0.1):
    if "<|im_start|>assistant" not in solution_str:
        return 0
    asked, said = solution_str.split("<|im_start|>assistant\\n")
    return ("Say it" in asked) * (step if said == ground_truth else format_score), 1, 0`;

describe.skipIf(lacks("python3"))("a reward runs unchanged if it was written for", () => {
  test.each([
    [
      "verifiers",
      `def f(prompt, completion, answer, state, **kwargs):
    assert prompt[0].role == "user" and not state["is_truncated"] and kwargs["info"] == {}
    return completion[-1].content == completion[-1]["content"] == answer`,
      CHATS,
      {},
      [1, 0],
    ],
    [
      "verifiers, on a group",
      "def f(completions, states):\n    return [len(c) - len(states) for c in completions]",
      [TEXTS[0], { ...TEXTS[1], completion: "" }],
      {},
      [1, -2],
    ],
    [
      "verifiers, by names that TRL could have",
      "def f(completions, answers):\n    return [c == a for c, a in zip(completions, answers)]",
      TEXTS,
      {},
      [1, 0],
    ],
    [
      "slime",
      `async def f(args, sample, **kwargs):
    return {"r": args.prize * (sample.response == sample.label), "cut": sample.status.value == "truncated"}`,
      [TEXTS[0], { ...TEXTS[1], finish_reason: "length" }],
      { options: { prize: 2, reward_key: "r" } },
      [
        { value: 2, metrics: { cut: 0 } },
        { value: 0, metrics: { cut: 1 } },
      ],
    ],
    ["slime, on a group", "async def f(args, samples):\n    return [len(samples)] * 2", TEXTS, {}, [2, 2]],
    [
      "OpenRLHF",
      `def reward_func(queries, prompts, labels):
    return {"rewards": [queries[0][len(prompts[0]):] == labels[0]], "extra_logs": {"n": [len(queries)]}}`,
      CHATS,
      {},
      [{ value: 1, metrics: { n: 1 } }, 0],
    ],
    [
      "EasyR1",
      `def compute_score(reward_inputs, part=0.5):
    return [{"overall": part, "accuracy": r["response"] == r["ground_truth"]} for r in reward_inputs]`,
      TEXTS,
      { options: { part: 0.25 } },
      [
        { value: 0.25, correct: true },
        { value: 0.25, correct: false },
      ],
    ],
    [
      "EasyR1, one at a time",
      'REWARD_TYPE = "sequential"\ndef f(reward_inputs):\n    return {"overall": reward_inputs["response_length"]}',
      TEXTS.map((row, at) => ({ ...row, completion_tokens: 5 + at })),
      {},
      [5, 6],
    ],
    [
      "ms-swift",
      `class Same:
    def __init__(self, args=None, **kwargs):
        self.prize = args.prize
    def __call__(self, completions, solution, messages, **kwargs):
        assert [m[-1]["content"] for m in messages] == completions
        return [self.prize if c == s else None for c, s in zip(completions, solution)]`,
      CHATS,
      { options: { prize: 3 } },
      [3, { status: "skipped" }],
    ],
    [
      "ms-swift, with keywords alone and every way of being cut off",
      `class Cut:
    def __init__(self, **kwargs):
        self.prize = kwargs.get("prize", 1)
    def __call__(self, completions, is_truncated, **kwargs):
        return [self.prize * cut for cut in is_truncated]`,
      ["stop", "length", "repetition", "max_tokens", "model_context_window_exceeded"].map((finish_reason) => ({
        ...TEXTS[0],
        finish_reason,
      })),
      { options: { prize: 3 } },
      [0, 3, 3, 3, 3],
    ],
    [
      "verifiers, with a parser of its own as the default",
      "def f(completion, answer, parser=str.upper):\n    return parser(completion) == answer.upper()",
      TEXTS,
      {},
      [1, 0],
    ],
    [
      "AReaL",
      "def f(prompt, completions, prompt_ids, completion_ids, answer, level, **kwargs):\n    return level * (completions == answer)",
      TEXTS.map((row) => ({ ...row, level: 4 })),
      {},
      [4, 0],
    ],
    [
      "reasoning-gym",
      'def score_answer(answer, entry):\n    return -1 if answer is None else answer == entry["answer"]',
      ["<answer>no</answer> <answer>\nyes </answer>", "yes"].map((completion) => ({ ...TEXTS[0], completion })),
      {},
      [{ value: 1, answer: "yes" }, -1],
    ],
    [
      "open-r1, as a factory",
      "def get(size, prize=1):\n    return lambda completions, **kwargs: [prize * size] * len(completions)",
      TEXTS,
      { options: { size: 2, prize: 3 } },
      [6, 6],
    ],
    ...[TEXTS, CHATS].map((rollouts) => [
      "an older fork of verl",
      FORK,
      rollouts.map((row) => ({ ...row, step: 7 })),
      { convention: "verl-prompt" },
      [{ value: 7, metrics: { 1: 1, 2: 0 } }, 0.1],
    ]),
  ])("%s", async (_, source, rollouts, term, expected) => {
    const { scores, err } = await scored(source, rollouts, term);
    expect(scores, err).toMatchObject(expected.map((value) => (typeof value === "number" ? { value } : value)));
  });

  test("no trainer by a misspelt name", async () => {
    const { status, err } = await scored(FORK, TEXTS, { convention: "vrl" });
    expect([status, err]).toEqual([2, expect.stringMatching(/unknown convention "vrl". Known: verl, /)]);
  });

  test("an older fork of verl, but only once that is stated, and only with a prompt", async () => {
    const source = FORK.replace("step,", "step=1,");
    const asked = await scored(source, TEXTS);
    expect([asked.status, asked.err]).toEqual([2, expect.stringMatching(/verl-prompt if so, and to verl if not/)]);
    expect((await scored(source, TEXTS, { convention: "verl" })).scores).toMatchObject([{ value: 0 }, { value: 0 }]);
    const { scores } = await scored(source, [{ completion: "yes" }], { convention: "verl-prompt" });
    expect(scores).toMatchObject([{ status: "failed", message: expect.stringContaining("needs the prompt") }]);
  });
});
