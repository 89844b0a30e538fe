import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { byId, fixture, folder, run, start } from "../../support/command.js";

const moody = (name) => `${fixture("moody.mjs")}:${name}`;
const among = (acts, count = 300) =>
  Array.from({ length: count }, (_, i) => ({
    id: `r${i}`,
    group: `g${i >> 2}`,
    completion: (i % 20 === 9 && acts[(i - 9) / 20]) || "1",
  }));

test.each([1, 3])("with %i workers, each fault costs its own rollout", async (workers) => {
  const codes = {
    ...{ loop: "timeout", regex: "timeout", never: "timeout", exec: "timeout", chatter: "timeout", exit: "crashed" },
    ...{
      throw: "threw",
      reject: "threw",
      stray: "threw",
      nan: "bad_result",
      nothing: "bad_result",
    },
  };
  const input = among(Object.keys(codes));
  const args = [
    "--reward",
    moody("moody"),
    "--group-size",
    "4",
    "--workers",
    `${workers}`,
    "--set",
    "scoring.timeout=1s",
  ];
  const { status, rows, err } = await run(["score", ...args], input);
  expect([status, rows.length]).toEqual([0, input.length]);
  const found = byId(rows);
  for (const { id, completion } of input) {
    const expected =
      completion in codes
        ? { reward: null, advantage: 0, scores: { moody: { code: codes[completion] } } }
        : { reward: 1 };
    expect(found[id], completion).toMatchObject(expected);
  }
  expect(err).toMatch(/\(threw\), first with: .*Error: .*moody\.mjs:\d+/);
});

test("what a call leaves running is not blamed on the calls after it", async () => {
  const leftovers = ["throws-later", "exits-later", "loops-later", ...Array(20).fill("io-fails-later")];
  const input = leftovers
    .flatMap((act, i) => [act, ...Array(i < 3 ? 6 : 0).fill("nap")])
    .map((completion) => ({ completion }));
  const { rows, err } = await run(
    ["score", "--reward", moody("moody"), "--workers", "1", "--set", "scoring.timeout=1s"],
    input,
  );
  expect(rows.map((row) => row.reward)).toEqual(input.map(() => 1));
  expect(err).toContain("left an error behind");
});

test("a deadline does not count time in the queue", async () => {
  const input = Array(60).fill({ completion: "nap" });
  const { rows } = await run(
    ["score", "--reward", moody("moody"), "--workers", "1", "--set", "scoring.timeout=600ms"],
    input,
  );
  expect(rows.map((row) => row.reward)).toEqual(input.map(() => 1));
});

test("only the term that hung fails, and two can in one rollout", async () => {
  const hangs = { use: moody("moody"), timeout: "300ms", fallback: 0.25 };
  const rubric = JSON.stringify({ first: moody("steady"), second: hangs, third: hangs, last: moody("steady") });
  const { rows } = await run(["score", "--set", `rubrics.default=${rubric}`], [{ completion: "loop" }]);
  expect(rows).toMatchObject([
    { reward: 2.5, scores: { second: { code: "timeout", fallback: 0.25 }, third: { code: "timeout" } } },
  ]);
});

test("while one rollout is stuck, those before and after it come out, each scored once", async () => {
  const path = folder();
  const job = start([
    "score",
    "--reward",
    moody("gated"),
    "--option",
    `calls=${path("calls")}`,
    "--workers",
    "2",
    "--set",
    "scoring.timeout=1m",
  ]);
  const input = Array.from({ length: 3000 }, (_, i) => ({
    id: `r${i}`,
    completion: "x",
    reference: i === 5 ? path("gate") : null,
  }));
  job.send(...input);
  await job.untilRows(2999);
  expect(byId(job.rows()).r5).toBeUndefined();
  writeFileSync(path("gate"), "");
  job.child.stdin.end();
  expect(await job.exited).toBe(0);
  expect(job.rows().at(-1)).toMatchObject({ id: "r5", reward: 1 });
  expect(readFileSync(path("calls"), "utf8").trim().split("\n")).toHaveLength(3000);
});

test("a fault inside a whole-group record costs one of its completions", async () => {
  const input = [{ completions: ["1", "0"] }, { completions: ["1", "exit", "0", "exit", "1"] }];
  const { rows } = await run(["score", "--reward", moody("moody")], input);
  expect(rows.map((row) => row.reward)).toEqual([1, 0, 1, null, 0, null, 1]);
});

test("what a reward prints goes to standard error", async () => {
  const { rows, err } = await run(["score", "--reward", moody("printing")], [{ completion: "x" }]);
  expect(rows).toHaveLength(1);
  expect(err).toContain("saw x\nraw\n");
});

test("rows too large or too many for the shared memory still come out", async () => {
  const big = "é".repeat(1_500_000);
  const input = [{ completion: "1" }, { completion: big }, { completions: Array(16_000).fill("1") }].map((r) => ({
    ...r,
    reference: 1,
  }));
  const { rows } = await run(["score", "--reward", "exact-match", "--keep", "completion"], input);
  expect(rows).toHaveLength(16_002);
  expect(byId(rows)[1].completion === big).toBe(true);
  expect(new Set(rows.map((row) => row.id)).size).toBe(16_002);
});

test("a reward that changes its reference does not change its siblings'", async () => {
  const { rows } = await run(
    ["score", "--reward", moody("greedy")],
    [{ completions: ["a", "a", "a"], reference: ["a"] }],
  );
  expect(rows.map((row) => row.reward)).toEqual([1, 1, 1]);
});
