import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { folder, run } from "../../support/command.js";
import { lacks } from "../../support/data.js";

/** Scores the input with a file's function. `seen` is what it passed to `show`, in the order of the calls. */
async function score(source, input, { name = "", flags = [], files = {} } = {}) {
  const show = `import json, sys\ndef _show(*values):\n    sys.stderr.write("SEEN " + json.dumps(values) + "\\n")\n    return 1\n`;
  const path = folder({ "r.py": show + source, ...files });
  const result = await run(["score", "--reward", path("r.py") + name, "--workers", "1", ...flags], input);
  const seen = [...result.err.matchAll(/^SEEN (.*)$/gm)].map(([, text]) => text);
  const scores = result.rows.map(({ scores }) => Object.values(scores)[0]);
  return { ...result, raw: seen, seen: seen.map((text) => JSON.parse(text)), scores };
}

const CHAT = [
  { role: "user", content: "Q" },
  { role: "assistant", content: "A" },
];

describe.skipIf(lacks("python3"))("conventions", () => {
  test("verl gets each value as Python's own JSON reader would give it", async () => {
    const line = `{"data_source":"t","response":"é\\n😀","reward_model":{"ground_truth":[18.0,1${"0".repeat(30)}]},"extra_info":{"b":1,"2":2}}\n`;
    const source =
      "def compute_score(data_source, solution_str, ground_truth, extra_info=None, k=0):\n    return _show(data_source, solution_str, repr(ground_truth), list(extra_info), k)";
    const { seen } = await score(source, `${line}${JSON.stringify({ messages: CHAT })}`, {
      flags: ["--option", "k=5"],
    });
    expect(seen).toEqual([
      ["t", "é\n😀", `[18.0, 1${"0".repeat(30)}]`, ["b", "2"], 5],
      ["", "A", "None", [], 5],
    ]);
  });

  test("verl's dict gives the value, the verdict and its other numbers", async () => {
    const source = `from fractions import Fraction
def f(solution_str, **kwargs):
    return {"score": Fraction(1, 10), "acc": False, "n": 3, "pred": "7", "note": None, "bad": float("inf")} if solution_str else {"reward": 1}`;
    expect((await score(source, [{ completion: "x" }, { completion: "" }])).scores).toEqual([
      { status: "scored", value: 0.1, correct: false, answer: "7", metrics: { acc: 0, n: 3 } },
      { status: "failed", code: "bad_result", message: 'returned a dict without "score"; it has reward' },
    ]);
  });

  test("a batch of the wrong length fails whole", async () => {
    const source =
      "def f(data_sources, solution_strs, ground_truths, extra_infos):\n    return [1.0] * (len(data_sources.tolist()) - 1)";
    const { scores, status } = await score(source, Array(5).fill({ group: "g", completion: "x" }));
    expect([status, scores]).toEqual([
      3,
      Array(5).fill(expect.objectContaining({ message: "returned 4 results for 5 rollouts" })),
    ]);
  });

  test("retrain gets text, and its result is made a float", async () => {
    const source = "def score(a, b):\n    _show(a, b)\n    return '0.5'";
    const { seen, scores } = await score(source, [{ completion: "x", reference: 18 }]);
    expect([seen, scores[0].value]).toEqual([[["x", "18"]], 0.5]);
  });

  test("TRL gets columns, conversations where the prompt is one, and skips with None", async () => {
    const source = `def f(prompts, completions, level, trainer_state, log_extra, **kwargs):
    _show(prompts, completions, level, trainer_state.global_step)
    log_extra("twice", [2 * each for each in level])
    return [None if each == 2 else each for each in level]`;
    const input = [
      { prompt: "P", completion: "a", level: 1, step: 4 },
      { prompt: CHAT.slice(0, 1), completion: "A", level: 3, step: 4 },
      { prompt: "P", completion: "b", level: 2, step: 4 },
    ];
    const { seen, rows } = await score(source, input, { flags: ["--set", "rubrics.default.r.scope=batch"] });
    expect(seen).toEqual([
      [["P", "P"], ["a", "b"], [1, 2], 4],
      [[CHAT.slice(0, 1)], [CHAT.slice(1)], [3], 4],
    ]);
    expect(rows.toSorted((a, b) => a.id - b.id).map(({ scores }) => scores.r)).toEqual([
      { status: "scored", value: 1, metrics: { twice: 2 } },
      { status: "scored", value: 3, metrics: { twice: 6 } },
      { status: "skipped" },
    ]);
  });

  test("LoongSage's class gets its block, the conversation and its trajectory, or the whole group", async () => {
    const source = `from coda.reward import Reward, RewardFunction, register_reward
@register_reward("mine")
class Mine(RewardFunction):
    def __call__(self, messages, label, context, **kwargs):
        _show(self.config, self.config.prize, messages, label, context["prompt_id"], kwargs["trajectory"]["metadata"])
        return Reward(final_reward=2, is_correct=False, is_valid=label == "ok", extra_info={"turns": 1})
    async def group_rm(self, messages, label, contexts, **kwargs):
        return [Reward(final_reward=seat) for seat in range(len(messages))]`;
    const input = ["ok", "no"].map((label) => ({
      group: "g",
      prompt: "Q",
      completion: "A",
      label,
      metadata: { a: 1 },
    }));
    const { seen, scores } = await score(source, input, { flags: ["--option", "prize=3"] });
    expect(seen[0]).toEqual([{ name: "mine", prize: 3 }, 3, CHAT, "ok", "g", { a: 1 }]);
    expect(scores).toMatchObject([{ value: 2, correct: false, metrics: { turns: 1 } }, { code: "invalid" }]);
    expect((await score(source, input, { flags: ["--option", "group_rm=true"] })).scores).toMatchObject([
      { value: 0 },
      { value: 1 },
    ]);
  });

  test("a convention can be set by hand, and a decorator hides none", async () => {
    const source = `import functools
def odd(one, two, three, four):
    return len(two)
def logged(function):
    @functools.wraps(function)
    def wrapper(**kwargs):
        return function(**kwargs)
    return wrapper
@logged
async def wrapped(data_source, solution_str, ground_truth, extra_info):
    return len(solution_str)`;
    const input = [{ completion: "abc" }];
    expect(await score(source, input, { name: ":odd" })).toMatchObject({
      status: 2,
      err: expect.stringContaining("convention"),
    });
    const byHand = await score(source, input, {
      name: ":odd",
      flags: ["--set", "rubrics.default.odd.convention=verl"],
    });
    expect([byHand.scores[0].value, (await score(source, input, { name: ":wrapped" })).scores[0].value]).toEqual([
      3, 3,
    ]);
  });

  test("a file finds its neighbours, which cannot hide the standard library, and can use a process pool", async () => {
    const source = `import multiprocessing, random, channel
def _double(x):
    return 2 * x
def f(response, reference):
    with multiprocessing.Pool(1) as pool:
        return pool.apply(_double, [channel.VALUE + random.randint(0, 0)])`;
    const files = { "channel.py": "VALUE = 21", "random.py": "raise SystemExit" };
    expect((await score(source, [{ completion: "x" }], { files })).scores[0].value).toBe(42);
  });

  test("two rewards each get their own helper of the same name", async () => {
    const reward = "import utils\ndef score(a, b):\n    return utils.VALUE";
    const path = folder({ "a/r.py": reward, "a/utils.py": "VALUE = 1", "b/r.py": reward, "b/utils.py": "VALUE = 20" });
    const rubric = JSON.stringify({ a: path("a/r.py"), b: path("b/r.py") });
    expect((await run(["score", "--set", `rubrics.default=${rubric}`], [{ completion: "x" }])).rows[0].reward).toBe(21);
  });

  test("each member of a whole group gets its own token ids", async () => {
    const source = "def f(completion_ids, **kwargs):\n    return [len(ids) for ids in completion_ids]";
    const { scores } = await score(source, [{ completions: ["a", "b"], completion_ids: [[1], [1, 2, 3]] }]);
    expect(scores.map(({ value }) => value)).toEqual([1, 3]);
  });

  test.each([
    ["def good(a, b): pass", { name: ":god" }, 'did you mean "good"'],
    ["def a(x, y): pass\ndef b(x, y): pass", {}, "name one"],
    ["def f(a, b): pass", { flags: ["--option", "bonus=1"] }, 'no option "bonus"'],
    ["def f(solution_str, weight): pass", {}, "missing a required argument: 'weight'"],
    ["def f(:", {}, 'r.py", line 5'],
    ["import not_installed", {}, "--python"],
    ["import os\nos._exit(4)", {}, "exited with status 4"],
    ["def f(a, b): pass", { flags: ["--python", "/nonexistent/python"] }, "/nonexistent/python was not found"],
  ])("`%s` is refused at start-up", async (source, how, message) => {
    expect(await score(source, [{ completion: "x" }], how)).toMatchObject({
      status: 2,
      err: expect.stringContaining(message),
    });
  });

  test("--python takes an environment, which needs nothing installed", async () => {
    const environment = folder()("env");
    spawnSync("python3", ["-m", "venv", "--without-pip", environment]);
    const { seen } = await score("def f(a, b):\n    return _show(sys.prefix)", [{ completion: "x" }], {
      flags: ["--python", environment],
    });
    expect(seen).toEqual([[environment]]);
  });
});
