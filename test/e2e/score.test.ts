import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { byId, folder, run, start } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";

const GSM8K = ["score", "--reward", "gsm8k"];
const rollout = (group, answer, more = {}) => ({
  id: `${group}${answer}`,
  group,
  completion: `#### ${answer}`,
  reference: 1,
  ...more,
});

test("the bundled example scores, with a summary by task", async () => {
  const { status, rows, err } = await run(["score", "examples/rollouts.jsonl", "--config", "examples/rollscore.yaml"]);
  expect([status, rows.length]).toEqual([0, 24]);
  expect(err).toMatch(/word-problems +16 +0\.\d+ +62\.5% +4 +0\.0% +0\n/);
});

test("a row has the contract's fields, in its order", async () => {
  const where = { task: "t", step: 3 };
  const { out } = await run(
    [...GSM8K, "--group-size", "2", "--advantage", "dr-grpo"],
    [rollout("é", 1, where), rollout("é", 2, where)],
  );
  expect(out.split("\n")[0]).toBe(
    '{"id":"é1","group":"é","task":"t","step":3,"reward":1,"advantage":0.5,"correct":true,"group_size":2,"closed_by":"size",' +
      '"flat":false,"scores":{"gsm8k":{"status":"scored","value":1,"correct":true,"answer":"1"}}}',
  );
});

test("step and task keep groups apart, and an aborted rollout holds its place unscored", async () => {
  const input = [
    rollout("g", 1, { step: 1 }),
    rollout("g", 2, { step: 2 }),
    rollout("g", 3, { task: "t" }),
    rollout("g", 4, { step: 1, finish_reason: "abort" }),
  ];
  const rows = byId((await run([...GSM8K, "--group-size", "2"], input)).rows);
  expect([rows.g1, rows.g2, rows.g3, rows.g4]).toMatchObject([
    { closed_by: "size", advantage: 0 },
    { group_size: 1 },
    { group_size: 1 },
    { group_size: 2, reward: null, correct: null },
  ]);
});

test("--emit groups, --drop-flat and markers", async () => {
  const input = [
    rollout("a", 1),
    rollout("flat", 2),
    rollout("a", 2),
    { type: "group_end", group: "a", size: 2 },
    rollout("flat", 3),
  ];
  const { rows, err } = await run([...GSM8K, "--emit", "groups", "--drop-flat"], input);
  expect(rows).toMatchObject([
    {
      group: "a",
      closed_by: "marker",
      flat: false,
      mean: 0.5,
      std: Math.SQRT1_2,
      rollouts: [{ id: "a1" }, { id: "a2" }],
    },
  ]);
  expect(err).toContain("2 rollouts dropped");
  const again = await run([...GSM8K, "--emit", "groups"], [rollout("other", 1), ...input]);
  expect(byId(again.rows)[rows[0].id].group).toBe("a");
});

test("--keep carries fields whole, and never over the row's own", async () => {
  const line =
    '{"id":18446744073709551617,"response":"#### 1","gts":1,"reward":7,"seed":9007199254740993,"m":{"k":2}}\n';
  const all = await run([...GSM8K, "--advantage", "none", "--keep", "all"], line);
  expect(all.out).toMatch(
    /^\{"id":"18446744073709551617",.*"reward":1,"correct":true,.*"input_reward":7,"seed":9007199254740993,/,
  );
  expect((await run([...GSM8K, "--keep", "completion,m.k"], line)).rows).toMatchObject([
    { completion: "#### 1", "m.k": 2 },
  ]);
});

test("files and folders are read in order, and give the same bytes on any number of workers", async () => {
  const many = (from) =>
    toLines(
      Array.from({ length: 5000 }, (_, i) => ({ group: (from + i) % 700, completion: `#### ${i % 3}`, reference: 1 })),
    );
  const path = folder({
    "10.jsonl": many(5000),
    "2.jsonl": `\ufeff${many(0).replaceAll("\n", "\r\n\r\n").trimEnd()}`,
    "notes.txt": "no",
  });
  const [one, three] = await Promise.all(
    ["1", "3"].map((n) => run([...GSM8K, path(), "--group-size", "4", "--workers", n])),
  );
  expect([one.status, one.rows.length]).toEqual([0, 10_000]);
  expect(one.rows.slice(0, 4).map((row) => row.id)).toEqual(["0", "700", "1400", "2100"]);
  expect(three.out === one.out).toBe(true);
});

test("bad lines cost only themselves, and are saved whole", async () => {
  const long = JSON.stringify(rollout("a", 3, { pad: "é".repeat(400_000) }));
  const bad = ['{"id": "cut', long, '{"text":"x"}', '{"completion":"\xff"}'];
  const lines = [
    Buffer.from(`${toLines([rollout("a", 1)])}${bad.slice(0, 3).join("\n")}\n`),
    Buffer.from(`${bad[3]}\n`, "latin1"),
  ];
  const path = folder({ "in.jsonl": Buffer.concat([...lines, Buffer.from(toLines([rollout("a", 2)]))]) });
  const { status, rows, err } = await run([
    ...GSM8K,
    path("in.jsonl"),
    "--max-line-bytes",
    "1KiB",
    "--rejects",
    path("rejects.jsonl"),
  ]);
  expect([status, rows.map((row) => row.id)]).toEqual([3, ["a1", "a2"]]);
  expect(err).toMatch(
    /in\.jsonl, line 2: not valid JSON.*line 3: .*longer than 1024.*line 4: .*--map completion=.*line 5: not valid UTF-8.*4 rejected/s,
  );
  const saved = parseLines(readFileSync(path("rejects.jsonl"), "utf8"));
  expect(saved.map(({ line, text }, index) => [line, text === bad[index]])).toEqual([
    [2, true],
    [3, true],
    [4, true],
    [5, false],
  ]);
});

test("an estimator's missing input and an unrouted task are rejections", async () => {
  const input = [rollout("a", 1, { task: "t" }), rollout("a", 2, { task: "u", completion_tokens: 1 })];
  const { status, err } = await run(["score", "--set", "rubrics.t=gsm8k", "--advantage", "opo"], input);
  expect([status, err]).toEqual([
    3,
    expect.stringMatching(/opo needs a number in completion_tokens.*no rubric for the task "u"/s),
  ]);
});

test("when nothing can be scored it says why, and exits 3", async () => {
  const { status, rows, err } = await run(GSM8K, [{ completion: "#### 1", gold: 1 }]);
  expect([status, rows[0].reward]).toEqual([3, null]);
  expect(err).toMatch(/completion, gold; name the field with --map reference=/);
  expect((await run([...GSM8K, "--map", "reference=gold"], [{ completion: "#### 1", gold: 1 }])).rows[0].reward).toBe(
    1,
  );
});

test.each([
  [["--reward", "gsm8"], 'did you mean "gsm8k"'],
  [["--reward", "gsm8k", "--option", "method=strikt"], 'did you mean "strict"'],
  [["--reward", "field"], "field.options.path: is required"],
  [["--group-size", "many"], "group.size"],
  [["--config", "absent.yaml"], "no such file"],
  [["absent.jsonl"], "no such file"],
  [["--wrokers", "2"], "--workers"],
])("%j exits 2 with the input still open and no output made", async (args, message) => {
  const output = folder()("rows.jsonl");
  const job = start(["score", ...args, "-o", output]);
  expect([await job.exited, job.err, existsSync(output)]).toEqual([2, expect.stringContaining(message), false]);
});

test("--print-config prints an integer as one, with every digit", async () => {
  const options = ["--option", "big=-12345678901234567891", "--option", 'text="12345678901234567891"'];
  const { out } = await run(["score", "--reward", "examples/brevity.ts", ...options, "--print-config"]);
  expect(out).toMatch(/"big": -12345678901234567891,\s+"text": "12345678901234567891"\n/);
});

test("-o refuses to overwrite an input", async () => {
  const path = folder({ "in.jsonl": "precious" })("in.jsonl");
  expect((await run([...GSM8K, path, "-o", path])).status).toBe(2);
  expect(readFileSync(path, "utf8")).toBe("precious");
});

test.skipIf(!existsSync("/dev/full"))("a full disk is an error", async () => {
  const { status, err } = await run([...GSM8K, "-o", "/dev/full"], [rollout("a", 1)]);
  expect([status, err]).toEqual([1, expect.stringContaining("no space left")]);
});
