import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { fixture, folder, run, start } from "../support/command.js";
import { toLines } from "../support/data.js";

const PAIRS = ["score", "--reward", "gsm8k", "--group-size", "2"];
const rollout = (group, answer = 1) => ({ group, completion: `#### ${answer}`, reference: 1 });

test.each(["SIGINT", "SIGTERM"])("%s drains open groups", async (signal) => {
  const job = start(PAIRS);
  job.send(rollout("open"), rollout("full"), rollout("full"));
  await job.untilRows(2);
  job.child.kill(signal);
  expect(await job.exited).toBe(0);
  expect(job.rows().at(-1)).toMatchObject({ group: "open", closed_by: "shutdown", reward: 1 });
});

test("a signal waits for calls in flight, and a file left part read is exit 1", async () => {
  const path = folder();
  writeFileSync(path("in.jsonl"), toLines(Array(20_000).fill({ completion: "x", reference: path("gate") })));
  const job = start(["score", path("in.jsonl"), "--reward", `${fixture("moody.mjs")}:gated`, "--metrics-port", "0"]);
  await job.until(() => job.err.includes("metrics on"));
  await sleep(300);
  job.child.kill("SIGTERM");
  await job.until(() => job.err.includes("SIGTERM"));
  writeFileSync(path("gate"), "");
  expect([await job.exited, job.err]).toEqual([1, expect.stringContaining("stopped before the end")]);
  expect(job.rows().length).toBeGreaterThan(0);
  expect(job.rows().map((row) => [row.id, row.reward])).toEqual(job.rows().map((_, index) => [`${index}`, 1]));
});

test("a group times out on a silent pipe, and its straggler comes out late", async () => {
  const job = start(["score", "--reward", "gsm8k", "--group-size", "3", "--set", "group.timeout=200ms"]);
  job.send(rollout("g", 1), rollout("g", 2));
  await job.untilRows(2);
  job.send(rollout("g", 1));
  await job.untilRows(3);
  expect(job.rows()).toMatchObject([
    { closed_by: "timeout", group_size: 2, advantage: expect.closeTo(Math.SQRT1_2) },
    { closed_by: "timeout" },
    { reward: 1, advantage: 0, late: true },
  ]);
});

test("a stalled consumer stops the producer, and no group times out meanwhile", async () => {
  const job = start([...PAIRS, "--workers", "1", "--set", "group.timeout=2s"], { collect: false });
  // Several times what the pipes and the pipeline hold.
  const count = 150_000;
  const middle = Array.from({ length: count - 2 }, (_, i) => rollout(i >> 1));
  job.child.stdin.end(toLines([rollout("spans"), ...middle, rollout("spans")]));
  await sleep(3000);
  expect(job.child.stdin.writableLength).toBeGreaterThan(0);
  job.child.stdout.setEncoding("utf8").on("data", (text) => (job.out += text));
  expect(await job.exited).toBe(0);
  expect(job.out.match(/"closed_by":"size"/g)).toHaveLength(count);
});

test("a closed pipe ends the run quietly", async () => {
  const job = start(PAIRS, { collect: false });
  job.child.stdout.destroy();
  await once(job.child.stdout, "close");
  job.send(rollout("g"), rollout("g"));
  expect([await job.exited, job.err]).toEqual([0, ""]);
});

test("too many open groups is an error, after a row for everything that was read", async () => {
  const { status, rows, err } = await run(
    [...PAIRS, "--set", "group.max_open=10"],
    Array.from({ length: 50 }, (_, i) => rollout(i)),
  );
  expect([status, rows.length, err]).toEqual([1, 50, expect.stringContaining("group.max_open")]);
});

test.skipIf(process.platform === "win32")("a named pipe is read to its end", async () => {
  const path = folder()("pipe");
  execFileSync("mkfifo", [path]);
  const job = start([...PAIRS, path]);
  writeFileSync(path, toLines([rollout("g"), rollout("g")]));
  expect([await job.exited, job.rows().length]).toEqual([0, 2]);
});
