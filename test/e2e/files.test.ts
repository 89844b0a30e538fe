import { existsSync, linkSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { tableFromJSON, tableToIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { folder, run, start } from "../support/command.js";
import { outsidePath, parseLines, toLines } from "../support/data.js";
import { values } from "../support/files.js";

const GSM8K = ["--reward", "gsm8k", "--workers", "1"];
const ROLLOUTS = Array.from({ length: 600 }, (_, at) => ({
  group: `q${at >> 2}`,
  completion: `So,\n#### ${at % 3}`,
  reference: "1",
}));
const LINES = toLines(ROLLOUTS);

test("formats can be mixed, with standard input among them, and ids count on through them all", async () => {
  const cells = ROLLOUTS.slice(100, 200).map(({ group, completion }) => `${group},"${completion}",1\n`);
  const path = folder({
    "1.txt": JSON.stringify(ROLLOUTS.slice(0, 100)),
    "2.txt": gzipSync(`group,completion,reference\n${cells.join("")}`),
  });
  const [mixed, plain] = await Promise.all([
    run(
      ["score", path("1.txt"), path("2.txt"), "-", ...GSM8K],
      Buffer.from(tableToIPC(tableFromJSON(ROLLOUTS.slice(200)))),
    ),
    run(["score", ...GSM8K], LINES.replace("\n", "\n\ufeff\n\ufeff")),
  ]);
  expect([mixed.status, mixed.rows.length, mixed.out]).toEqual([0, 600, plain.out]);
});

const FORMATS = outsidePath("peers/formats");
test.skipIf(!existsSync(FORMATS))("the same rollouts, saved in every way, have 13 right answers of 24", async () => {
  const references = `${FORMATS}/openai-batch-labels.jsonl`;
  const { status, rows } = await run(["score", FORMATS, "--references", references, "--advantage", "none", ...GSM8K]);
  expect([status, rows.length, rows.filter(({ correct }) => correct).length]).toEqual([0, 14 * 24, 14 * 13]);
});

test("a reference from another file reaches a Python reward", async () => {
  const path = folder({
    "gold.csv": "Group,Answer\nb,2\na,007\n",
    "same.py":
      "def compute_score(data_source, solution_str, ground_truth, extra_info):\n    return solution_str == ground_truth\n",
  });
  const rollouts = ["a", "b", "c"].map((group) => ({ group, completion: "007" }));
  const own = { group: "d", responses: ["1", "2"], reference: "2" };
  const args = ["--references", path("gold.csv"), "--reward", `${path("same.py")}:compute_score`, "--workers", "1"];
  const { status, rows, err } = await run(["score", ...args], [...rollouts, own]);
  expect([status, rows.map(({ reward }) => reward)]).toEqual([3, [1, 0, 0, 1]]);
  expect(err).toContain("Not found in the references file: 2 rollouts.");
  expect(err).toMatch(/line 3: .*gold.csv has no group "c"/);
});

test("a run that fails leaves the old output, and its own rows under another name", async () => {
  const path = folder({ "in.gz": gzipSync(LINES).subarray(0, -4), "rows.parquet": "old" });
  const { status, err } = await run(["score", path("in.gz"), "-o", path("rows.parquet"), ...GSM8K]);
  expect([status, readFileSync(path("rows.parquet"), "utf8")]).toEqual([1, "old"]);
  expect(err).toMatch(/rows so far are in .*rows.parquet.partial[\s\S]*gzip data is cut short/);
  expect(await values(path("rows.parquet.partial"))).toHaveLength(600);
});

test("so does a pipe that a signal ends, and a run that finds no rollout", async () => {
  const path = folder({ stopped: "old", unread: "old" });
  const job = start(["score", "-o", path("stopped"), "--group-size", "4", ...GSM8K]);
  const unread = run(["score", "-o", path("unread"), ...GSM8K], [{ text: "#### 1" }]);
  job.send(...ROLLOUTS);
  await job.until(() => existsSync(path("stopped.partial")) && readFileSync(path("stopped.partial")).length > 0);
  job.child.kill("SIGINT");
  job.child.stdin.end();
  expect([await job.exited, (await unread).status]).toEqual([1, 3]);
  expect(job.err).toMatch(/rows so far are in .*stopped.partial/);
  expect(["stopped", "unread"].map((name) => readFileSync(path(name), "utf8"))).toEqual(["old", "old"]);
});

test("output takes its name only at the end, and through a link", async () => {
  const path = folder();
  symlinkSync("rows.jsonl", path("link"));
  const job = start(["score", "-o", path("link"), "--group-size", "4", ...GSM8K]);
  job.send(...ROLLOUTS);
  await job.until(() => existsSync(path("rows.jsonl.partial")));
  expect(existsSync(path("rows.jsonl"))).toBe(false);
  job.child.stdin.end();
  expect([await job.exited, readdirSync(path()), lstatSync(path("link")).isSymbolicLink()]).toEqual([
    0,
    ["link", "rows.jsonl"],
    true,
  ]);
  expect(parseLines(readFileSync(path("link"), "utf8"))).toHaveLength(600);
});

test("-o refuses every file that the run reads, and names that it cannot honour", async () => {
  const path = folder({ "steps/1.jsonl": LINES, "gold.jsonl": '{"group":"q0","answer":1}', "old.partial": LINES });
  const input = path("steps/1.jsonl");
  symlinkSync(input, path("soft"));
  linkSync(input, path("hard"));
  const refusals = [
    [[path("steps"), "-o", path("soft")], "already uses"],
    [["--follow", path("steps"), "-o", path("hard")], "already uses"],
    [[input, "--references", path("gold.jsonl"), "-o", path("gold.jsonl")], "already uses"],
    [[path("old.partial"), "-o", path("old")], "already uses"],
    [["--follow", input, "-o", path("rows.parquet")], "name a .jsonl file"],
  ];
  for (const [args, message] of refusals) {
    expect(await run(["score", ...args, ...GSM8K])).toMatchObject({ status: 2, err: expect.stringContaining(message) });
  }
  expect([readFileSync(input, "utf8"), readFileSync(path("old.partial"), "utf8")]).toEqual([LINES, LINES]);
});

test("a DatasetDict is read by naming its splits, without their caches", async () => {
  const row = '{"completion":"#### 1","reference":1}\n';
  const path = folder({
    "both/dataset_dict.json": '{"splits":["train","test"]}',
    "one/dataset_dict.json": '{"splits":["train"]}',
    "one/train/data.jsonl": row,
    "one/train/cache-0123456789abcdef.arrow": row,
  });
  expect(await run(["score", path("both")])).toMatchObject({
    status: 2,
    err: expect.stringContaining(`${path("both/train")} ${path("both/test")}`),
  });
  expect((await run(["score", path("one"), "--reward", "gsm8k"])).rows).toMatchObject([{ reward: 1 }]);
});

test("--map messages names a whole conversation", async () => {
  const chat = (question, answer) => ({
    log: { turns: [question, answer].map((content, at) => ({ role: ["user", "assistant"][at], content })) },
    reference: 1,
  });
  const flags = ["score", "--reward", "gsm8k", "--map", "messages=log.turns"];
  const { rows } = await run(flags, [chat("p", "#### 1"), chat("p", "#### 2"), chat("#### 1", "no")]);
  expect(rows.map(({ reward, group_size }) => `${reward} in ${group_size}`).sort()).toEqual([
    "0 in 1",
    "0 in 2",
    "1 in 2",
  ]);
  expect((await run([...flags, "--map", "completion=x"])).err).toContain("only one of the two");
});
