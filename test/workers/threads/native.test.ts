import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, folder, run, start } from "../../support/command.js";
import { parseLines } from "../../support/data.js";
import { serve } from "../../support/server.js";

const STUCK = ["--reward", fixture("native.mjs:stuck"), "--workers", "1"];
const BRIEFLY = [...STUCK, "--set", "scoring.timeout=500ms"];

test.each([
  ["hash", 3],
  ["pooled", null],
])("score writes every row and ends with a thread stuck in %s", async (completion, expected) => {
  const { status, rows, err } = await run(["score", ...BRIEFLY], [{ completion }, { completion: "fine" }, {}]);
  expect([status, rows.map(({ reward }) => reward).sort()]).toEqual([expected, [1, null]]);
  expect(err).not.toMatch(/WASI/);
});

test("SIGTERM ends a server with a stuck thread, and its file is whole", async () => {
  const path = folder()("out.jsonl");
  const { job, upload } = await serve(...BRIEFLY, "-o", path);
  await upload(["hash", "fine"].map((completion) => ({ group: "g", completion })));
  job.child.kill("SIGTERM");
  expect(await job.exited).toBe(0);
  expect(parseLines(readFileSync(path, "utf8")).map(({ reward }) => reward)).toEqual([null, 1]);
});

test.each(["hash", "exec"])("a second signal ends a run that is stuck in %s", async (completion) => {
  const reference = folder()("began");
  const job = start(["score", ...STUCK, "--set", "scoring.timeout=1h"]);
  job.send({ completion, reference });
  await job.until(() => existsSync(reference));
  const signals = setInterval(() => job.child.kill("SIGTERM"), 200);
  expect(await job.exited.finally(() => clearInterval(signals))).toBe(1);
});
