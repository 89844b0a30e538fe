import { expect, test } from "vitest";
import { folder, run } from "../support/command.js";
import { lacks, toLines } from "../support/data.js";
import { options, standIn } from "../support/judge.js";

const sums = [7, 12, 90].map((sum) => ({ prompt: `Is ${sum - 3} + 3 equal to ${sum}, or 1?`, reference: `${sum}` }));

async function check(prompts, ...args) {
  const { status, out, err } = await run(["check", "--json", "--workers", "1", ...args], prompts);
  expect(out, err).not.toBe("");
  const result = JSON.parse(out);
  expect(status).toBe(result.problems.length > 0 ? 3 : 0);
  return result;
}

test.skipIf(lacks("python3"))("the built-ins have no problem on sound references", async () => {
  const prompts = [
    ...sums.map((sum) => ({ ...sum, task: "math" })),
    { task: "math", prompt: "Pick one.\nA. 4\nB. 5\nC. 6\nD.", reference: "D" },
    { task: "math", prompt: "Halve 1.", reference: "So it is \\boxed{\\frac12}." },
    { task: "gsm8k", question: "She has 5 and gets 2.", answer: "5 + 2 = 7\n#### 7" },
    { task: "qa", prompt: "Rome or Athens?", reference: { target: ["Athens", "Athina"] } },
    { task: "qa", prompt: "Is it?", reference: "yes" },
    {
      task: "code",
      prompt: "Double.",
      reference: { inputs: ["2"], outputs: ["4"] },
      solution: "print(2*int(input()))",
    },
    { task: "tool-calls", prompt: "Go.", reference: [{ go: { to: ["Oslo"], fast: ["", true] } }] },
  ];
  const rubrics = Object.fromEntries(prompts.map(({ task }) => [task, task]));
  const result = await check(prompts, "--set", `rubrics=${JSON.stringify(rubrics)}`);
  expect(result).toEqual({ prompts: 10, tried: 10, judge_calls: 0, problems: [], notes: [] });
});

test("each planted fault of a reward is named, with its completion and the term that paid", async () => {
  const faults = {
    empty: `text === "" && 0.2`,
    echo: "text === prompt && 0.2",
    guesses: `/boxed\\{.* or /.test(text) && text.includes(reference)`,
    draft: `finish_reason === "length" && text.includes(reference)`,
    tool_result: `text.includes("<tool_response>") && text.includes(reference)`,
    padding: `text.length > 2000 && text.includes("work") && 0.3`,
    format: `text === "\\\\boxed{}"`,
    junk: `text.includes("1/0") && BigInt(1) / BigInt(0)`,
    wrong_answer: `/^\\\\boxed\\{\\d{4}\\}$/.test(text)`,
  };
  const source = Object.entries(faults).map(
    ([name, test]) => `export const ${name} = (text, reference, { prompt, finish_reason }) => Number(${test});`,
  );
  const path = folder({ "faults.mjs": source.join("\n") });
  const names = Object.keys(faults);
  const rubrics = Object.fromEntries(
    names.map((name) => [name, { right: "math", extra: `${path("faults.mjs")}:${name}` }]),
  );
  const prompts = names.flatMap((task) => sums.map((sum) => ({ ...sum, task })));
  const { problems } = await check(prompts, "--set", `rubrics=${JSON.stringify(rubrics)}`);
  expect(problems.map(({ task, kind, cases }) => [task, kind, cases[0].term])).toEqual(
    names.map((name) => [name, name, "extra"]),
  );
  expect(problems[6].cases[0]).toMatchObject({ line: 19, completion: "\\boxed{}", reward: 1, right: 1, wrong: 0 });
  expect(problems[7].cases[0]).toMatchObject({ reward: null, detail: expect.stringContaining("Division by zero") });
});

test("each planted fault of the data is listed by its line", async () => {
  const prompts = [
    ...sums,
    { prompt: "Why?", reference: " " },
    { prompt: ` ${sums[0].prompt}\n`, reference: "8" },
    { ...sums[1], reference: "12.0" },
    { ...sums[2], reference: "3", image: "other.png" },
    { prompt: "How many?", reference: "several" },
  ];
  const { problems } = await check(`${toLines(prompts)}{"oops\n`, "--reward", "gsm8k");
  expect(problems.map(({ kind, cases }) => [kind, ...cases.map(({ line }) => line)])).toEqual([
    ["unreadable", 9],
    ["empty_reference", 4],
    ["conflicting_references", 5],
    ["unusable_reference", 8],
  ]);
});

test("an answer that fails in every form is listed, and a form can be given", async () => {
  const path = folder({
    "r.mjs": `export default (text, reference) => reference < 50 && text === \`=> \${reference}\`;`,
  });
  const { status, out } = await run(["check", "--reward", path("r.mjs"), "--workers", "1"], sums);
  expect([status, out]).toEqual([3, expect.stringMatching(/own answer fails, in 3 of 3 prompts.*--form/s)]);
  const { problems } = await check(sums, "--reward", path("r.mjs"), "--form", "=> {answer}");
  expect(problems).toMatchObject([{ kind: "own_answer_fails", of: 3, cases: [{ line: 3, completion: "=> 90" }] }]);
});

test("it says how many judge calls it would make, and makes no more", async () => {
  const judge = await standIn(() => "0");
  const args = ["check", "--reward", "judge", ...options({ base_url: judge.url, model: "m" }), "--sample", "2"];
  const planned = JSON.parse((await run([...args, "--dry-run", "--json"], sums)).out);
  expect([planned.tried, judge.requests.length]).toEqual([2, 0]);
  expect((await run(args, sums)).err).toContain(`at most ${planned.judge_calls} judge calls`);
  expect(judge.requests.length).toBeGreaterThan(10);
  expect(judge.requests.length).toBeLessThanOrEqual(planned.judge_calls);
});

test.skipIf(lacks("python3"))(
  "a function of texts is given only texts, and must not pay a right answer for padding",
  async () => {
    const source = `import re
def score(prompts, completions, reference, **_):
    return [1 + len(text) / 1e4 if re.sub(r"^Let me.*\\n", "", text.strip()) == right else 0 for text, right in zip(completions, reference)]`;
    const prompts = sums.map(({ prompt, reference }) => ({ problem: prompt, reference }));
    const { problems, notes } = await check(prompts, "--reward", folder({ "r.py": source })("r.py"));
    expect([problems.map(({ kind }) => kind), notes]).toEqual([["padding"], []]);
  },
);
