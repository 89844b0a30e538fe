import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BIN, folder, run } from "../support/command.js";
import { lacks, parseLines } from "../support/data.js";
import { serve } from "../support/server.js";

const rubric = (terms) => ["--set", `rubrics.default=${JSON.stringify(terms)}`];
const field = (path, more = {}) => ({ use: "field", options: { path }, ...more });

test("a value is correct from the term's correct_at on, which is 1", async () => {
  const input = [0.1, 0.5, 1].map((n) => ({ group: "g", completion: "x", n, bonus: 10 }));
  const scored = async (more) => {
    const { rows } = await run(
      ["score", ...rubric({ n: field("n", more), bonus: field("bonus", { requires: "n" }) })],
      input,
    );
    return rows.map(({ correct, reward }) => `${correct} ${reward}`);
  };
  expect(await scored({})).toEqual(["false 0.1", "false 0.5", "true 11"]);
  expect(await scored({ correct_at: 0.5 })).toEqual(["false 0.1", "true 10.5", "true 11"]);
});

test.each([{}, { isolate: "process" }])(
  "a shaping reward gives no verdict, and meets a condition unless it is a penalty (%j)",
  async (where) => {
    const terms = {
      long: { use: "overlong", options: { max_tokens: 5, buffer: 0 }, ...where },
      n: field("n", { requires: "long" }),
    };
    const input = [1, 9].map((completion_tokens) => ({ group: "g", completion: "x", completion_tokens, n: 3 }));
    const { rows } = await run(["score", ...rubric(terms)], input);
    expect(rows.map(({ correct, reward }) => `${correct} ${reward}`)).toEqual(["null 3", "null -1"]);
  },
);

test("the summary counts cut-off rollouts, and names a term that never varies", async () => {
  const input = ["length", "repetition", "stop", "stop"].map((finish_reason, n) => ({
    completion: "x",
    finish_reason,
    n,
    same: 2,
  }));
  const { err } = await run(["score", ...rubric({ n: field("n"), same: field("same") })], input);
  expect(err).toContain("2 rollouts (50.0%) had been cut off.\nsame gave 2 for all 4 rollouts that it scored.\n");
  expect(err).not.toContain("n gave");
});

test("an unscored rollout gets no number that nobody chose, nor the fallback for ever", async () => {
  const unscored = { response: "x" };
  const strict = await serve();
  expect(await strict.post("/slime", unscored)).toMatchObject({
    status: 502,
    body: { error: expect.stringContaining("bad_reference") },
  });
  expect((await strict.post("/get_reward", { query: ["1", "1"], labels: ["1", null] })).status).toBe(502);

  const { post, url } = await serve("--fallback", "-1");
  const many = (count, label) =>
    post("/get_reward", { query: Array(count).fill("1"), labels: Array(count).fill(label) });
  const ready = async () => (await fetch(`${url}/readyz`)).status;
  expect([(await many(100, null)).body.rewards[0], await ready()]).toEqual([-1, 200]);
  expect([(await post("/slime", unscored)).status, await ready()]).toEqual([502, 503]);
  expect((await post("/slime?run=other", unscored)).body).toBe(-1);
  expect((await many(150, "1")).status).toBe(200);
  expect([(await post("/slime", unscored)).body, await ready()]).toEqual([-1, 200]);
});

test("a printed configuration hides secrets and nothing else, and does not run with one hidden", async () => {
  const options = {
    eos_token: "END",
    mark_token: "<m>",
    hf_token: "secret",
    note: "see https://a@b",
    url: "https://a:b@c/",
  };
  const { out } = await run(["score", "--print-config", ...rubric({ use: "r.mjs", options })]);
  expect(JSON.parse(out).rubrics.default.r.options).toEqual({ ...options, hf_token: "***", url: "https://***@c/" });
  expect((await run(["score", "--config", folder({ "c.json": out })("c.json")])).err).toContain('hf_token is "***"');
});

test("explain shows the trace of a reward in a process, and an error names its place in any folder", async () => {
  const path = folder({
    "traced.mjs": 'export default async () => ({ value: 1, trace: () => ({ step: "one" }) });',
    "dist/rewards/r.mjs": '\nexport default () => { throw new Error("no"); };',
  });
  const { out } = await run([
    "explain",
    "--completion",
    "x",
    ...rubric({ a: path("traced.mjs"), b: path("dist/rewards/r.mjs") }),
  ]);
  expect(out).toContain("step  one");
  expect(out).toContain(`Error: no (${path("dist/rewards/r.mjs")}:2)`);
});

/** Buffers lie outside V8's heap, so the cap is on all of the process's data. */
function scoreUnderCap(record, ...flags) {
  const path = folder({
    "in.jsonl": `${JSON.stringify(record)}\n{"completion":"x"}\n`,
    "r.py": "def score(prompt, completion):\n    return len(prompt or '')",
  });
  const command = [process.execPath, BIN, "score", "in.jsonl", "--workers", "1", "--rejects", "rejects", ...flags];
  const { stdout } = spawnSync("sh", ["-c", 'ulimit -d 1500000; exec "$@"', "-", ...command], {
    cwd: path(),
    encoding: "utf8",
  });
  return parseLines(stdout + readFileSync(path("rejects"), "utf8"));
}

test.for([
  ["4 million completions", { completions: Array(4e6).fill("") }, ["--reward", "match"], /may hold 16384 completions/],
  [
    "a prompt that each row would keep",
    { prompt: "p".repeat(2e6), completions: Array(1024).fill("x") },
    ["--keep", "all"],
    /past the limit/,
  ],
])("a record with %s is refused within bounded memory", ([, record, flags, reason]) => {
  expect(scoreUnderCap(record, ...flags)).toMatchObject([
    { id: "1" },
    { line: 1, reason: expect.stringMatching(reason) },
  ]);
});

test.skipIf(lacks("python3"))("a whole group with a long prompt reaches Python within bounded memory", () => {
  const rows = scoreUnderCap({ prompt: "p".repeat(5e5), completions: Array(256).fill("x") }, "--reward", "r.py");
  expect(rows.map(({ reward }) => reward)).toEqual([...Array(256).fill(5e5), 0]);
});

test("a request whose rows would pass the server's memory is refused", async () => {
  const { post } = await serve(
    "--keep",
    "all",
    "--set",
    "server.max_body_bytes=1MiB",
    "--set",
    "server.max_buffered_bytes=8MiB",
  );
  const record = { prompt: "p".repeat(1e5), completions: Array(50).fill("x") };
  expect((await post("/v1/score", [record])).status).toBe(200);
  expect(await post("/v1/score", [record, record])).toMatchObject({
    status: 413,
    body: { error: expect.stringContaining("max_buffered_bytes") },
  });
});
