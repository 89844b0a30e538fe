import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tableFromJSON, tableToIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { folder } from "../support/command.js";
import { parseLines } from "../support/data.js";
import { jsonReport } from "../support/report.js";
import { ARROW, pair, serve } from "../support/server.js";

const recorded = (path) => readdirSync(path).flatMap((name) => parseLines(readFileSync(join(path, name), "utf8")));

test("every route is recorded with its texts, which no reply has, and the report groups bare rewards", async () => {
  const path = folder();
  const zeros = folder({ "r.mjs": "export default (texts) => texts.map(() => 0);" })("r.mjs");
  const rubric = { right: "gsm8k", short: { use: zeros, scope: "group" } };
  const flags = ["--record", path(), "--group-size", "2", "--set", `rubrics=${JSON.stringify({ default: rubric })}`];
  const { post, upload, untilGroups, job } = await serve(...flags);
  const prompt = "a\tsecret";
  const replies = await Promise.all([
    post("/v1/score", { rollouts: pair("0", { prompt, id: undefined }) }),
    post("/v1/score?advantages=true", tableToIPC(tableFromJSON(pair("arrow", { prompt }))), ARROW),
    post("/get_reward", { query: ["Q: #### 1", "Q: #### 2"], prompts: ["Q: ", "Q: "], labels: ["1", "1"] }),
    ...["#### 1", "#### 1"].map((response) => post("/slime", { prompt, response, label: "1" })),
    ...[1, 2].map(() => post("/v1/score", [{ completion: "#### 1", reference: 1 }])),
    upload(pair("upload", { prompt })),
  ]);
  expect(JSON.stringify([replies.map(({ body }) => body), await untilGroups(1)])).not.toMatch(/secret|recorded_at/);
  expect(replies[0].body.results.map(({ reward }) => reward)).toEqual([0, 1]);
  job.child.kill("SIGTERM");
  await job.exited;

  const rows = recorded(path());
  expect(rows).toHaveLength(12);
  expect(rows.find(({ id }) => id === "upload-1")).toMatchObject({
    prompt,
    completion: "#### 1",
    reference: 1,
    group_size: 2,
  });
  const { all } = await jsonReport([path(), "--map", "completion=elsewhere"]);
  expect(all.signal.groups).toMatchObject({ count: 5, no_signal: { count: 1 } });
  expect(all.gaming.identical.rollouts).toMatchObject({ count: 1, of: 10 });
});

test("the report obeys the token, and shows what has just been scored", async () => {
  const { url, post } = await serve("--record", folder()(), "--token", "t");
  const headers = { authorization: "Bearer t" };
  const page = async (path) => (await fetch(url + path, { headers })).text();
  expect([(await fetch(url)).status, (await fetch(`${url}/report`)).status]).toEqual([401, 401]);
  expect(await page("/")).toContain("Nothing has been recorded");
  await post("/slime?run=mine", { prompt: "A riddle", response: "\\boxed{1}", label: "1" }, undefined, headers);
  expect(await page("/")).toContain("A riddle");
  expect(await page("/report?run=other")).not.toContain("A riddle");
});

test("the record stays within its size, spares other files, and counts what it cannot write", async () => {
  const path = folder({ "record/mine.txt": "" });
  const flags = ["--record", path("record"), "--set", "server.max_record_bytes=64KiB", "--reward", "gsm8k"];
  const { post, untilMetric, job } = await serve(...flags);
  const rollouts = (from) => Array.from({ length: 500 }, (_, at) => pair(`g${from + at}`)).flat();
  await post("/v1/score", { rollouts: rollouts(0) });
  await untilMetric('rollouts_recorded_total{outcome="saved"} 1000');
  const names = readdirSync(path("record"));
  expect(names).toContain("mine.txt");
  expect(names.reduce((sum, name) => sum + statSync(path(`record/${name}`)).size, 0)).toBeLessThan(66_000);
  expect(recorded(path("record")).at(-1).id).toBe("g499-1");

  rmSync(path("record"), { recursive: true });
  writeFileSync(path("record"), "");
  expect((await post("/v1/score", { rollouts: rollouts(500) })).body.results).toHaveLength(1000);
  job.child.kill("SIGTERM");
  expect(await job.exited).toBe(0);
  expect(job.err).toMatch("1,000 rollouts could not be recorded");
});
