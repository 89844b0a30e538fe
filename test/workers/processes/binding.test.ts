import { describe, expect, test } from "vitest";
import { folder, run } from "../../support/command.js";
import { lacks } from "../../support/data.js";

const ROLLOUT = { prompt: "P", completion: "C", reference: "R", task: "T" };
const echo = (parameters, shown) => `(${parameters}):\n    return {"score": 1, "pred": f"${shown}"}\n`;

async function scoresOf(functions, rollouts, ...flags) {
  const names = functions.map((_, at) => `f${at}`);
  const path = folder({
    "r.py": `import time\n${functions.map((body, at) => body.replace(/^(async )?/, `$1def f${at}`)).join("")}`,
  });
  const rubric = Object.fromEntries(names.map((name) => [name, `${path("r.py")}:${name}`]));
  const result = await run(["score", "--set", `rubrics.default=${JSON.stringify(rubric)}`, ...flags], rollouts);
  return { ...result, scores: result.rows.map((row) => Object.values(row.scores)) };
}

describe.skipIf(lacks("python3"))("a Python function", () => {
  test("gets what its parameters name, and otherwise the completion and the reference", async () => {
    const cases = [
      [echo("prompt, completion", "{prompt}{completion}"), "PC"],
      [echo("ground_truth, response", "{ground_truth}{response}"), "RC"],
      [echo("question, answer, output", "{question}{answer}{output}"), "PRC"],
      [echo("answer, gold", "{answer}{gold}"), "CR"],
      [echo("a, b", "{a}{b}"), "CR"],
      [echo("label, mine, *, task", "{label}{mine}{task}"), "RCT"],
      [echo("response, limit=5", "{response}{limit}"), "C5"],
      [echo("data_source, ground_truth, response", "{data_source}{ground_truth}{response}"), "TRC"],
      [echo("solution_str, prompt", "{solution_str}{prompt}"), "CP"],
    ];
    const { scores, err } = await scoresOf(
      cases.map(([body]) => body),
      [ROLLOUT],
    );
    expect(
      scores[0]?.map(({ answer }) => answer),
      err,
    ).toEqual(cases.map(([, shown]) => shown));
  });

  test.each(["prompt, reference", "completion, reference, weights", "a, b, c"])(
    "of (%s) is refused at start-up",
    async (parameters) => {
      expect(await scoresOf([echo(parameters, "")], [ROLLOUT])).toMatchObject({
        status: 2,
        err: expect.stringMatching(/follows no known convention.* verl, verl-batch, retrain, loongsage, trl/),
      });
    },
  );

  test("written for verl gets every turn", async () => {
    const completion = [
      {
        role: "assistant",
        content: "Look.",
        reasoning_content: "Hm",
        tool_calls: [{ function: { name: "f", arguments: "{}" } }],
      },
      { role: "tool", content: "5" },
      { role: "assistant", content: "Five." },
    ];
    const { scores } = await scoresOf(
      [echo("data_source, solution_str, ground_truth, extra_info", "{solution_str}")],
      [{ completion }],
    );
    expect(scores[0][0].answer).toBe(
      '<think>Hm</think>Look.\n<tool_call>\n{"name":"f","arguments":{}}\n</tool_call>\nuser\n<tool_response>\n5\n</tool_response>\nassistant\nFive.',
    );
  });

  test.each(["", "async "])(
    "%smay load its model in its first call, but a slow rollout fails even there",
    async (kind) => {
      const body = `${kind}(response, reference, loaded=[]):
    if not loaded: loaded.append(time.sleep(1.5))
    if response == "slow": time.sleep(1.5)
    return 1\n`;
      const [[slow], [quick]] = await Promise.all(
        ["slow", "quick"].map(
          async (completion) => (await scoresOf([body], [{ completion }], "--set", "scoring.timeout=700ms")).scores[0],
        ),
      );
      expect(quick).toMatchObject({ value: 1 });
      expect(slow).toMatchObject({ code: "timeout", message: expect.stringContaining("scoring.timeout") });
    },
  );
});
