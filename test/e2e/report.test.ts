import { existsSync, readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { resolveInputs } from "../../src/io/read/inputs.js";
import { plainRecords } from "../../src/io/read/plain-records.js";
import { folder, run, start } from "../support/command.js";
import { toLines } from "../support/data.js";
import { finding, jsonReport, pointedAt, times } from "../support/report.js";

const rollouts = (group, reference, answers, olds) =>
  answers.map((answer, seat) => ({
    id: `${group}-${seat}`,
    prompt_id: group,
    prompt: `Question ${group}`,
    response: answer === undefined ? "Let me think" : `So \\boxed{${answer}}`,
    ground_truth: reference,
    reward: olds[seat],
  }));
const DUMP = [
  ...rollouts("half", "1/2", ["0.5", "1/2", "3", undefined], [0, 1, 0, 0]),
  ...rollouts("typo", "140", ["40", "40", "40", "40"], [0, 0, 0, 0]),
  ...rollouts("blank", "", ["1", "2", "3", "4"], [0, 0, 0, 0]),
];
const figures = ({ all, tasks, examples }) => ({ all, tasks, examples });

test("a raw dump is scored and audited, and its scored run gives the same report as a table or in groups", async () => {
  const path = folder({ "dump.jsonl": toLines(DUMP) });
  const report = await jsonReport([path("dump.jsonl"), "--against", "reward"]);
  const { gaming, data, against } = report.all;
  expect(report).toMatchObject({ version: 1, source: { scored_now: true, estimator: "grpo", rejected: 0 } });
  expect(pointedAt(report, gaming.no_answer)).toEqual(["half-3"]);
  expect(pointedAt(report, data.agreed_wrong)).toEqual(["typo-0"]);
  expect(data.bad_references).toMatchObject({ count: 4, of: 12, reasons: [{ text: "the reference is empty" }] });
  const [{ example }] = against.verdicts.now_right.examples;
  expect(report.examples[example]).toMatchObject({ prompt: { start: "Question half" }, reference: { start: "1/2" } });
  // Two of four right have a deviation of √(1/3), and one of four has 1/2.
  expect(report.examples[example].rollouts[0]).toMatchObject({
    answer: "0.5",
    completion: { start: "So \\boxed{0.5}" },
    advantage: expect.closeTo(0.5 * Math.sqrt(3)),
    old_reward: 0,
    old_advantage: expect.closeTo(-0.5),
  });

  const forms = [["rows.parquet"], ["groups.jsonl", "--emit", "groups"]];
  for (const [name, ...flags] of forms) {
    await run(["score", path("dump.jsonl"), "--workers", "1", "--keep", "all", "-o", path(name), ...flags]);
    const again = await jsonReport(["--against", "reward"], gzipSync(readFileSync(path(name))));
    expect(again.source.scored_now).toBe(false);
    expect(figures(again), name).toEqual(figures(report));
  }
});

test("references are scored against in a dump, and shown beside a scored run", async () => {
  const path = folder({
    "dump.csv": "id,group,completion\na,q,\\boxed{4}\nb,q,\\boxed{5}\n",
    "references.jsonl": toLines([{ group: "q", prompt: "2 + 2?", reference: 4 }]),
  });
  const references = ["--references", path("references.jsonl")];
  await run(["score", path("dump.csv"), "--workers", "1", ...references, "-o", path("rows.jsonl")]);
  for (const name of ["dump.csv", "rows.jsonl"]) {
    const { all, examples } = await jsonReport([path(name), ...references]);
    expect(all.signal.right).toMatchObject({ count: 1, of: 2 });
    expect(examples[0]).toMatchObject({ prompt: { start: "2 + 2?" }, reference: { start: "4" } });
  }
});

test("old advantages follow the run's estimator, from a record that holds its whole group", async () => {
  const completions = ["\\boxed{1}", "\\boxed{2}", "\\boxed{3}"];
  const dump = [{ id: "q", completions, reference: "1", completion_tokens: [1, 1, 8], scores: [1, 0.5, 0] }];
  const scored = await run(["score", "--workers", "1", "--advantage", "opo", "--keep", "all"], dump);
  const against = ["--against", "scores", "--right-above", "0.5"];
  for (const report of [
    await jsonReport([...against, "--advantage", "opo"], dump),
    await jsonReport(against, scored.out),
  ]) {
    expect(report.source.estimator).toBe("opo");
    // The baseline is (1 + 0.5) / 10.
    const olds = report.examples[0].rollouts.map(({ old_advantage }) => old_advantage);
    expect(olds).toEqual([0.85, 0.35, -0.15].map((value) => expect.closeTo(value)));
    expect(report.examples[0].rollouts.map(({ completion }) => completion.start)).toEqual(completions);
    expect(finding(report, "verdicts_differ").severity).toBe("fine");
  }
});

test("an old format score is not a right answer", async () => {
  const dump = [{ id: "q", completions: ["\\boxed{1}", "\\boxed{2}"], reference: "1", scores: [1, 0.1] }];
  const { verdicts } = (await jsonReport(["--against", "scores"], dump)).all.against;
  expect([verdicts.both_right.count, verdicts.both_wrong.count, verdicts.now_wrong.count]).toEqual([1, 1, 0]);
});

test("without a group size, a dump's texts do not count against the memory for open groups", async () => {
  const dump = times(4000, (at) => [
    { id: at, group: at % 1000, completion: `${at} é${"x".repeat(2900)}`, reference: "y" },
  ]);
  const path = folder({ "dump.jsonl": toLines(dump) });
  const { all, examples } = await jsonReport([
    path("dump.jsonl"),
    "--reward",
    "exact-match",
    "--set",
    "group.max_bytes=6MB",
  ]);
  expect(all.signal.groups.count).toBe(1000);
  for (const { id, completion } of examples.flatMap(({ rollouts }) => rollouts))
    expect(completion.start).toBe(dump[id].completion);
});

test("rows without advantages are audited without groups", async () => {
  const { all } = await jsonReport(["--advantage", "none", "--against", "reward"], DUMP);
  expect([all.signal.groups, all.against.signs, all.against.verdicts.now_right.count]).toEqual([null, null, 1]);
  expect(all.unavailable.groups).toContain("estimator none");
});

test("a bad line and a missing row are reported, and cost only themselves", async () => {
  const path = folder();
  const { rows } = await run(["score", "--workers", "1"], DUMP);
  const input = `{"cut\n${toLines([...rows.slice(1), { ...rows[0], reward: "high" }])}`;
  const { status, out, err } = await run(
    ["report", "--json", "-o", path("page.html"), "--rejects", path("bad.jsonl")],
    input,
  );
  const report = JSON.parse(out);
  expect([status, report.source.rejected, report.all.signal.rollouts]).toEqual([3, 2, 11]);
  expect(err).toContain("line 13: not a scored row");
  expect(report.source.notes).toEqual([expect.stringContaining("missing from 1 group")]);
  expect(readFileSync(path("page.html"), "utf8")).toMatch(/^<!doctype html>.*<\/html>\n$/s);
  expect(readFileSync(path("bad.jsonl"), "utf8").trim().split("\n")).toHaveLength(2);
});

test("a report that is refused overwrites nothing and leaves nothing", async () => {
  const scored = (await run(["score", "--workers", "1"], DUMP)).out;
  const files = { "dump.json": JSON.stringify(DUMP), "empty.jsonl": "", "page.html": "old", "rows.jsonl": scored };
  const path = folder(files);
  const page = ["-o", path("page.html"), "--workers", "1"];
  const cases = [
    [[path("dump.json"), "-o", path("dump.json")], 2, "already uses"],
    [[path("dump.json"), "-o", path("rows.jsonl")], 2, "name an .html"],
    [[path("dump.json"), ...page, "--against", "rewrd"], 2, 'did you mean "reward"'],
    [[path("dump.json"), ...page, "--against", "response"], 2, "never holds a number"],
    [[path("rows.jsonl"), ...page, "--against", "reward"], 2, "--keep"],
    [[path("rows.jsonl"), ...page, "--reward", "gsm8k"], 2, "already scored"],
    [[path("empty.jsonl"), ...page], 3, "no rollouts"],
  ];
  for (const [args, status, message] of cases) {
    expect(await run(["report", ...(args as string[])])).toMatchObject({
      status,
      err: expect.stringContaining(message as string),
    });
  }
  expect(Object.fromEntries(readdirSync(path()).map((name) => [name, readFileSync(path(name), "utf8")]))).toEqual(
    files,
  );
});

test("a signal leaves no page", async () => {
  const path = folder();
  const job = start(["report", "-o", path("page.html"), "--workers", "1"]);
  job.send(...DUMP);
  await job.until(() => existsSync(path("page.html.partial")));
  job.child.kill("SIGTERM");
  expect(await job.exited).toBe(1);
  expect(readdirSync(path())).toEqual([]);
});

test("the lists are whole in every format, their cells stay text, and no report is read as input", async () => {
  const long = `=cmd()\n${"x".repeat(5000)}`;
  const dump = [1, 2].flatMap((step) => [
    ...["1", "2"].map((answer) => ({ prompt: long, reference: "1", completion: `#### ${answer}`, step, old: 0 })),
    ...["7", "7.0"].map((answer) => ({ prompt: "Sum?", reference: "-9", completion: `#### ${answer}`, step, old: 0 })),
  ]);
  const path = folder({ "dump.jsonl": toLines(dump) });
  const args = [path(), "--reward", "gsm8k", "--against", "old", "--workers", "1", "-o", path("report.json")];
  for (const [prompts, changes] of [
    ["p.csv", "c.parquet"],
    ["p.arrow", "c.csv"],
    ["p.jsonl", "c.jsonl"],
  ]) {
    const { status, err } = await run(["report", ...args, "--prompts", path(prompts), "--changes", path(changes)]);
    expect(status, err).toBe(0);
  }
  const rowsOf = async (name) => {
    const rows = [];
    for await (const records of plainRecords(resolveInputs([path(name)])))
      rows.push(...records.map(({ value }) => value));
    return rows;
  };
  expect(JSON.parse(readFileSync(path("report.json"), "utf8")).all.signal.rollouts).toBe(8);
  for (const name of ["p.jsonl", "p.arrow"]) {
    expect(await rowsOf(name)).toMatchObject([
      { prompt: long, reference: "1", rollouts: 4, pass_rate: 0.5, flat: false, suspect_reference: false },
      { prompt: "Sum?", reference: "-9", rollouts: 4, pass_rate: 0, flat: true, suspect_reference: true },
    ]);
  }
  for (const name of ["c.jsonl", "c.parquet"]) {
    expect(await rowsOf(name)).toMatchObject(
      [1, 2].map((step) => ({ step, prompt: long, was_correct: false, answer: "1" })),
    );
  }
  expect(readFileSync(path("p.csv"), "utf8")).toMatch(
    /,"'=cmd\(\)\nx+",1,4,0.5,false,false\r\n.*,Sum\?,-9,4,0,true,true\r\n$/,
  );
});
