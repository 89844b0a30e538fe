import { expect, test } from "vitest";
import { fixture, run } from "../support/command.js";

test("it shows what was extracted, how both sides were read and what decided", async () => {
  const { status, out } = await run(["explain", "So it is \\boxed{0.5}.", "--reference", "\\frac12"]);
  expect(status).toBe(0);
  expect(out).toMatch(
    /math: 1, correct\n.*extracted +0\.5\n.*the last box\n.*0\.5\n.*reference read as +1 \/ 2\n.*exact arithmetic/,
  );
});

test("it finds a rollout of a file by id, and explains each term", async () => {
  const args = ["explain", "examples/rollouts.jsonl", "--id"];
  expect((await run([...args, "q3-2", "--config", "examples/rollscore.yaml"])).out).toMatch(
    /rollout q3-2: reward 0\n.*8 or -8.*brevity: skipped\n +because +accuracy is not correct/s,
  );
  expect(await run([...args, "q9"])).toMatchObject({
    status: 2,
    err: expect.stringContaining('no rollout has the id "q9"'),
  });
});

test("for a scored row without its completion, it says what to give instead", async () => {
  const { status, err } = await run(["explain", "--id", "a"], [{ id: "a", reward: 0, scores: {} }]);
  expect([status, err]).toEqual([2, expect.stringContaining("give the run's input, or score it with --keep all")]);
});

test("it takes the completion from standard input, and works for any reward", async () => {
  const { rows } = await run(
    ["explain", "--reward", "wordle", "--reference", "pound", "--json"],
    "<guess>found</guess>",
  );
  expect(rows[0].scores.wordle).toMatchObject({ value: 0.8, trace: { "reference read as": '"POUND"' } });
  const failing = await run(["explain", "--reward", `${fixture("moody.mjs")}:moody`, "--completion", "throw"]);
  expect(failing.out).toMatch(/unscored\n\nmoody: failed \(threw\)\n +message +Error: no/);
});
