import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { folder, run, start } from "../support/command.js";
import { toLines } from "../support/data.js";

const GSM8K = ["--reward", "gsm8k", "--workers", "1"];
const sampling = (answer, fields = {}) => Array(2).fill({ input: "q", output: `#### ${answer}`, gts: 1, ...fields });
const advantages = (rows) => rows.map(({ advantage }) => advantage);

async function bothWays(files) {
  const path = folder(Object.fromEntries(Object.entries(files).map(([name, records]) => [name, toLines(records)])));
  // Its row comes out at once, and shows that the rest has been read.
  writeFileSync(path("z.jsonl"), toLines([{ id: "last", completion: "" }]));
  const job = start(["score", "--follow", path(), "--settle", "1h", ...GSM8K]);
  const scored = await run(["score", path(), ...GSM8K]);
  await job.untilRows(1);
  job.child.kill("SIGTERM");
  await job.exited;
  return [scored, { rows: job.rows(), err: job.err }].map(({ rows, err }) => ({
    rows: rows.filter(({ id }) => id !== "last"),
    err,
  }));
}

test("files that are named for their steps keep their samplings apart", async () => {
  for (const { rows, err } of await bothWays({ "step_1.jsonl": sampling(1), "step_2.jsonl": sampling(2) })) {
    expect(rows.map(({ step }) => step)).toEqual([1, 1, 2, 2]);
    expect(advantages(rows)).toEqual([0, 0, 0, 0]);
    expect(err).not.toContain("merged");
  }
});

test("files that may be steps or shards share their groups, and a message says why", async () => {
  for (const { rows, err } of await bothWays({ "1.jsonl": sampling(1), "2.jsonl": sampling(2) })) {
    expect(rows.map(({ group_size }) => group_size)).toEqual([4, 4, 4, 4]);
    expect(err).toMatch(/1\.jsonl and .*2\.jsonl were merged .* no step/);
  }
});

test("shards of one step share their groups without a message", async () => {
  const path = folder({ "a.jsonl": toLines(sampling(1, { step: 3 })), "b.jsonl": toLines(sampling(2, { step: 3 })) });
  const { rows, err } = await run(["score", path(), ...GSM8K]);
  expect(rows.map(({ group_size }) => group_size)).toEqual([4, 4, 4, 4]);
  expect(err).not.toContain("merged");
});

test("a uid sets samplings apart, and one for each rollout gets a message", async () => {
  const shared = await run(["score", ...GSM8K], [...sampling(1, { uid: "a" }), ...sampling(2, { uid: "b" })]);
  expect(advantages(shared.rows)).toEqual([0, 0, 0, 0]);
  expect(shared.err).not.toContain("--map");

  const unique = sampling(1).map((record, uid) => ({ ...record, uid }));
  expect((await run(["score", ...GSM8K], unique)).err).toMatch(/a group has one rollout.*--map id=uid/);
  const mapped = await run(["score", "--map", "id=uid", ...GSM8K], unique);
  expect(mapped.rows.map(({ group_size }) => group_size)).toEqual([2, 2]);
});

test("a reference that stands for a missing value fails", async () => {
  const records = ["nan", "#N/A", "None"].map((reference) => ({ completion: "\\boxed{None}", reference }));
  const { rows } = await run(["score", "--reward", "match", "--workers", "1"], records);
  expect(rows.map(({ scores }) => scores.match.code ?? scores.match.value)).toEqual([
    "bad_reference",
    "bad_reference",
    1,
  ]);
});

test("--pass-rate goes by verdicts, though a length term makes every group varied", async () => {
  const records = Object.entries({ none: "22", some: "12", all: "11" }).flatMap(([group, answers]) =>
    [...answers].map((answer, at) => ({
      group,
      completion: `#### ${answer}`,
      completion_tokens: at + 1,
      reference: 1,
    })),
  );
  const rubric = `rubrics=${JSON.stringify({ default: { right: "gsm8k", short: "group-length" } })}`;
  const { rows, err } = await run(["score", "--set", rubric, "--drop-flat", "--pass-rate", "0,1"], records);
  expect(rows.map(({ group }) => group)).toEqual(["some", "some"]);
  expect(err).toContain("4 rollouts dropped from groups outside --pass-rate");
});
