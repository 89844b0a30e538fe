import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { byId, fixture, folder, run, start } from "../../support/command.js";
import { lacks } from "../../support/data.js";

const python = (name) => fixture(`moody.py:${name}`);
const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

const NO_LOADING = ["--set", "scoring.first_call_timeout=1ms"];

/** Each act among rollouts whose rewards are their own numbers. Returns the failures' codes. */
async function faultsOf(term, acts, ...flags) {
  const input = Array.from({ length: 20 * acts.length + 20 }, (_, i) => ({
    id: i,
    completion: (i % 20 === 9 && acts[(i - 9) / 20]) || `${i}`,
  }));
  const rubric = JSON.stringify({ it: { timeout: "1s", ...term } });
  const limits = ["--workers", "2", "--set", "scoring.memory=200MiB", ...NO_LOADING];
  const { status, rows, err } = await run(["score", "--set", `rubrics.default=${rubric}`, ...limits, ...flags], input);
  expect([status, rows.length], err).toEqual([0, input.length]);
  const found = byId(rows);
  const innocent = input.filter(({ completion }) => !acts.includes(completion));
  expect(innocent.map(({ id }) => found[id].reward)).toEqual(innocent.map(({ id }) => id));
  const outcomes = acts.map((act, i) => [act, found[20 * i + 9].scores.it.code ?? found[20 * i + 9].reward]);
  return { codes: Object.fromEntries(outcomes), err, found };
}

describe.skipIf(lacks("python3"))("Python", () => {
  test("each fault costs its own rollout, and printing costs nothing", async () => {
    const expected = {
      ...{ throw: "threw", loop: "timeout", sleep: "timeout", regex: "timeout", nan: "bad_result" },
      ...{ exit: "crashed", quit: "crashed", segfault: "crashed", hog: "crashed", nothing: "bad_result" },
      ...{ chatter: 1, stdin: 1, fork: 1 },
    };
    const { codes, err, found } = await faultsOf({ use: python("moody"), timeout: "2s" }, Object.keys(expected));
    expect(codes).toEqual(expected);
    const line =
      readFileSync(fixture("moody.py"), "utf8")
        .split("\n")
        .findIndex((text) => text.includes("1 / 0")) + 1;
    expect(found[9].scores.it.message).toBe(`ZeroDivisionError: division by zero (${fixture("moody.py")}:${line})`);
    expect(err).toContain(`moody.py", line ${line}, in <lambda>`);
    expect(err).not.toMatch(/Traceback.*\n.*rollscore_host/);
  });

  test("a fault in a batch costs one rollout of it", async () => {
    const expected = { throw: "threw", sleep: "timeout", exit: "crashed", nan: "bad_result" };
    expect((await faultsOf({ use: python("moody_batch"), scope: "batch" }, Object.keys(expected))).codes).toEqual(
      expected,
    );
  });

  test("a fault in an async function costs one rollout, even if it blocks the loop", async () => {
    const expected = { never: "timeout", regex: "timeout", exit: "crashed", quit: "crashed", throw: "threw" };
    expect((await faultsOf({ use: python("moody_async") }, Object.keys(expected))).codes).toEqual(expected);
    const { codes } = await faultsOf({ use: python("moody_async"), concurrency: 4 }, ["exit-in-thread"]);
    expect(codes).toEqual({ "exit-in-thread": "crashed" });
  });

  test("threads that an async function left hanging do not fail the calls after it", async () => {
    const job = start(["score", "--reward", python("pooled"), "--set", "scoring.timeout=1s", ...NO_LOADING]);
    job.send({ completion: "sleep" }, { completion: "sleep" }, { completion: "4" });
    await job.untilRows(3);
    job.send({ completion: "5" });
    await job.untilRows(4);
    expect(job.rows().map(({ reward }) => reward)).toEqual([null, null, 4, 5]);
  });

  test("calls that queue inside an async function do not time out for it", async () => {
    const input = Array(30).fill({ completion: "x" });
    const { rows } = await run(
      ["score", "--reward", python("queued"), "--set", "scoring.timeout=1s", ...NO_LOADING],
      input,
    );
    expect(rows.map(({ reward }) => reward)).toEqual(input.map(() => 1));
  });

  test("async calls run together on one loop", async () => {
    const input = Array(200).fill({ completion: "x" });
    const { rows } = await run(["score", "--reward", python("together"), "--option", "count=200"], input);
    expect(rows.map(({ reward }) => reward)).toEqual(input.map(() => 1));
  });

  test("time for which other calls hold the loop does not count against a call", async () => {
    const input = Array(15).fill({ completion: "x" });
    const { rows } = await run(
      ["score", "--reward", python("blocking"), "--set", "scoring.timeout=700ms", ...NO_LOADING],
      input,
    );
    expect(rows.map(({ reward }) => reward)).toEqual(input.map(() => 1));
  });

  test("while one call is stuck the others come out, each called once", async () => {
    const path = folder();
    const flags = ["--option", `calls=${path("calls")}`, "--workers", "2", "--set", "scoring.timeout=1m"];
    const job = start(["score", "--reward", python("gated"), ...flags]);
    job.send(
      ...Array.from({ length: 3000 }, (_, i) => ({ completion: `${i}`, reference: i === 1500 ? path("gate") : null })),
    );
    await job.untilRows(2999);
    writeFileSync(path("gate"), "");
    job.child.stdin.end();
    expect(await job.exited).toBe(0);
    expect(job.rows().at(-1)).toMatchObject({ id: "1500", reward: 1 });
    expect(readFileSync(path("calls"), "utf8").trim().split("\n")).toHaveLength(3000);
  });

  test.each([
    ["its input ends", "1", (job) => job.child.stdin.end()],
    ["it is killed", "regex", (job) => job.child.kill("SIGKILL")],
  ])("no process outlives rollscore when %s", async (_, completion, end) => {
    const path = folder()("ids");
    const job = start(["score", "--reward", python("family"), "--set", "scoring.timeout=1m"]);
    job.send({ completion, reference: path });
    await job.until(() => existsSync(path) && readFileSync(path, "utf8").endsWith("\n"));
    const ids = readFileSync(path, "utf8").trim().split(" ");
    expect(ids.map(isRunning)).toEqual([true, true]);
    end(job);
    await job.until(() => !ids.some(isRunning));
  });

  test("a reward that can no longer be loaded fails as unavailable, until it can", async () => {
    const at = folder({ "r.py": `${readFileSync(fixture("moody.py"))}\nopen(__file__ + ".data")`, "r.py.data": "" });
    const path = at("r.py.data");
    const job = start(["score", "--reward", at("r.py:moody"), "--workers", "1"]);
    job.send({ completion: "1" });
    await job.untilRows(1);
    rmSync(path);
    job.send({ completion: "exit" }, { completion: "2" });
    await job.untilRows(3);
    writeFileSync(path, "");
    job.send({ completion: "3" });
    await job.untilRows(4);
    expect(job.rows().map(({ scores: { moody } }) => moody.code ?? moody.value)).toEqual([
      1,
      "crashed",
      "unavailable",
      3,
    ]);
  });
});

describe("JavaScript in a process", () => {
  test("a function that exhausts memory or writes to descriptor 1 costs at most its own rollout", async () => {
    const expected = {
      heap: "crashed",
      buffers: "crashed",
      loop: "timeout",
      exit: "crashed",
      nan: "bad_result",
      raw: 1,
    };
    const term = { use: fixture("moody.mjs:moody"), isolate: "process", timeout: "4s" };
    expect((await faultsOf(term, Object.keys(expected))).codes).toEqual(expected);
  });

  test("a fault in an async function costs one rollout", async () => {
    const expected = { never: "timeout", regex: "timeout", exit: "crashed", reject: "threw", nothing: "bad_result" };
    expect((await faultsOf({ use: fixture("moody.mjs:moodyAsync") }, Object.keys(expected))).codes).toEqual(expected);
  });
});
