import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folder, run, start } from "../support/command.js";
import { toLines } from "../support/data.js";

const follow = (path, ...more) => start(["score", "--follow", path, "--reward", "gsm8k", "--workers", "1", ...more]);
const UNGROUPED = ["--advantage", "none"];
const lines = (...ids) => toLines(ids.map((id) => ({ id, completion: "#### 1", reference: 1 })));
const dump = (...answers) => toLines(answers.map((answer) => ({ input: "q", output: `#### ${answer}`, gts: 1 })));
const ids = (job) => job.rows().map(({ id }) => id);

function stop(job) {
  job.child.kill("SIGTERM");
  return job.exited;
}

test("a file is followed from before it exists, through half lines, truncation and rotation", async () => {
  const path = folder();
  const job = follow(path("log"), ...UNGROUPED);
  await job.until(() => job.err.includes("does not exist yet"));
  const split = Buffer.from(lines("é"));
  writeFileSync(path("log"), Buffer.concat([Buffer.from(lines("a")), split.subarray(0, 8)]));
  await job.untilRows(1);
  appendFileSync(path("log"), split.subarray(8));
  await job.untilRows(2);
  // Longer than before, so that its size does not give the truncation away.
  writeFileSync(path("log"), lines("b", "c", "d"));
  await job.untilRows(5);
  appendFileSync(path("log"), lines("e"));
  renameSync(path("log"), path("log.1"));
  writeFileSync(path("log"), lines("f"));
  await job.untilRows(7);
  appendFileSync(path("log"), `${lines("g")}{"id":`);
  expect(await stop(job)).toBe(0);
  expect(ids(job).sort()).toEqual([..."abcdefgé"]);
  expect(job.err).toContain("log, line 3: left half written");
});

test("a folder's files are read in numeric order, each with its own lines", async () => {
  const path = folder({
    "10.jsonl": lines("c").trimEnd(),
    "2.jsonl": lines("a") + lines("d").slice(0, 9),
    "9.jsonl": lines("b"),
    ".hidden.jsonl": lines("no"),
    "11.jsonl.tmp": lines("f"),
    "12.tmp.jsonl": lines("no"),
  });
  const job = follow(path(), "--group-size", "1");
  await job.untilRows(3);
  appendFileSync(path("2.jsonl"), lines("d").slice(9));
  await job.untilRows(4);
  appendFileSync(path("10.jsonl"), `\n\nbroken\n${lines("e")}`);
  await job.untilRows(5);
  // Neither a new name nor a longer copy in its place gives a file's rollouts twice.
  renameSync(path("9.jsonl"), path("09.jsonl"));
  renameSync(path("11.jsonl.tmp"), path("11.jsonl"));
  await job.untilRows(6);
  writeFileSync(path(".copy"), lines("f", "g"));
  renameSync(path(".copy"), path("11.jsonl"));
  expect(await stop(job)).toBe(3);
  expect(ids(job)).toEqual([..."abcdefg"]);
  expect(job.err).toContain(`${path("10.jsonl")}, line 3: not valid JSON`);
});

test("without a size, groups close once their step file has settled", async () => {
  const path = folder();
  const job = follow(path(), "--settle", "200ms");
  writeFileSync(path("1.jsonl"), dump(1, 2));
  await job.untilRows(2);
  appendFileSync(path("1.jsonl"), dump(1));
  await job.untilRows(3);
  writeFileSync(path("2.jsonl"), dump(1, 2, 3));
  await job.untilRows(6);
  writeFileSync(path("2.jsonl"), dump(2, 1));
  await job.untilRows(8);
  expect(job.rows().map(({ group_size, late }) => (late ? "late" : group_size))).toEqual([2, 2, "late", 3, 3, 3, 2, 2]);
  expect(job.rows()[0]).toMatchObject({ closed_by: "input_end", advantage: expect.closeTo(Math.SQRT1_2) });
  expect(await stop(job)).toBe(0);
});

test("with a size, a group outlasts its file and times out as on a pipe", async () => {
  const path = folder({ "1.jsonl": dump(1, 2) });
  const job = follow(path(), "--settle", "10ms", "--group-size", "3", "--set", "group.timeout=600ms");
  await job.untilRows(2);
  expect(job.rows()).toMatchObject([{ closed_by: "timeout" }, { closed_by: "timeout" }]);
});

test("hundreds of files take few descriptors, and output among them is not read back", async () => {
  const path = folder();
  mkdirSync(path("steps"));
  for (let step = 0; step < 300; step++) writeFileSync(path(`steps/${step}.jsonl`), lines(step));
  const output = path("steps/rows.jsonl");
  writeFileSync(output, "");
  const job = follow(path("steps"), ...UNGROUPED, "--keep", "all", "-o", output);
  const written = () => readFileSync(output, "utf8").split("\n").length - 1;
  await job.until(() => written() >= 300);
  if (process.platform === "linux") expect(readdirSync(`/proc/${job.child.pid}/fd`).length).toBeLessThan(100);
  expect([await stop(job), written()]).toEqual([0, 300]);
});

test("what cannot be followed is refused", async () => {
  const path = folder();
  for (const [args, message] of [
    [["-"], "needs a file or folder"],
    [[path("new.jsonl"), "-o", path("new.jsonl")], "this run writes to it"],
  ]) {
    expect(await run(["score", "--follow", ...args])).toMatchObject({
      status: 2,
      err: expect.stringContaining(message),
    });
  }
});
