import { readFileSync } from "node:fs";
import fc from "fast-check";
import { from } from "rxjs";
import { expect, test } from "vitest";
import { scoreRollouts } from "../../src/index.js";
import { byId, folder, run, start } from "../support/command.js";
import { outsideData, parseLines, toLines } from "../support/data.js";
import { serve } from "../support/server.js";

const FIELD = ["--reward", "field", "--option", "path=outcome"];
const CENTRED = [...FIELD, "--advantage", "dr-grpo", "--group-size", "2"];
const row = (trajectory, turn, last, outcome = null, more = {}) => ({
  ...{ id: `${trajectory}${turn}`, group: "g", trajectory, turn, last, outcome, completion: "" },
  ...more,
});
const told = (rows) => rows.map(({ id, advantage }) => `${id} ${advantage}`);

async function scored(records, config) {
  const rubrics = { default: { field: { use: "field", options: { path: "outcome" } } } };
  const rows = [];
  for await (const group of scoreRollouts(records, { rubrics, ...config })) rows.push(...group.rollouts);
  return rows;
}

test("cutting attempts into rows, in any order and on any number of workers, changes no advantage", async () => {
  const attempt = fc.record({
    outcome: fc.option(fc.integer({ min: -3, max: 3 })),
    lengths: fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1, maxLength: 4 }),
    marked: fc.boolean(),
  });
  const groups = fc.array(fc.array(attempt, { minLength: 3, maxLength: 3 }), { minLength: 40, maxLength: 60 });
  const estimators = ["grpo", "opo", "loo-grpo", "gdpo", "gigpo", "reinforce-baseline", "step-zscore"];
  for (const [at, estimator] of estimators.entries()) {
    const check = async (given, order) => {
      const whole = given.flatMap((attempts, group) =>
        attempts.map(({ lengths, ...rest }, index) => ({
          ...{ id: `${group}/${index}`, group, step: group % 2, completion: "x".repeat(3000), lengths, ...rest },
          completion_tokens: lengths.reduce((a, b) => a + b),
        })),
      );
      const cut = whole.flatMap(({ id, lengths, marked, outcome, ...rest }) =>
        lengths.map((completion_tokens, turn) => {
          const last = turn === lengths.length - 1;
          const place = { id: `${id}/${turn}`, trajectory: id, turn, last: marked ? last : undefined };
          return { ...rest, ...place, completion_tokens, outcome: last ? outcome : 99 };
        }),
      );
      const shuffled = fc.sample(fc.shuffledSubarray(cut, { minLength: cut.length }), { seed: order, numRuns: 1 })[0];
      const config = { advantage: { estimator }, group: { size: 3 }, scoring: { workers: 1 + (at % 3) } };
      const expected = byId(await scored(whole, config));
      const rows = await scored(shuffled, config);
      expect(rows).toHaveLength(cut.length);
      const essence = ({ reward, advantage, correct, group_size, flat }) => [
        reward,
        advantage,
        correct,
        group_size,
        flat,
      ];
      expect(rows.map(essence)).toEqual(rows.map(({ trajectory }) => essence(expected[trajectory])));
    };
    await fc.assert(fc.asyncProperty(groups, fc.nat(), check), {
      numRuns: 1,
      endOnFailure: true,
      seed: Number(process.env.SEED ?? 1) + at,
    });
  }
});

test("a live group closes only when no row can be missing", async () => {
  const job = start(["score", ...CENTRED]);
  const probe = (group) => ["x", "y"].map((id) => ({ id, group, outcome: 0, completion: "" }));
  const unmarked = ["c", "d"].map((name, outcome) => row(name, 0, undefined, outcome, { group: "h" }));
  job.send(row("a", 1, true, 1), row("b", 0, true, 0), ...unmarked, ...probe("first"));
  await job.untilRows(2);
  job.send({ type: "group_end", group: "g", size: 2 }, ...probe("second"));
  await job.untilRows(4);
  expect(job.rows().map(({ group }) => group)).toEqual(["first", "first", "second", "second"]);
  job.send(row("a", 0, false));
  await job.untilRows(7);
  job.send({ type: "group_end", group: "h", size: 2 });
  await job.untilRows(9);
  expect(told(job.rows().slice(4))).toEqual(["a1 0.5", "b0 -0.5", "a0 0.5", "c0 -0.5", "d0 0.5"]);
  expect(job.rows()[6]).toMatchObject({
    reward: 1,
    correct: true,
    last: false,
    scores: { field: { status: "skipped" } },
  });
});

test("a trajectory that times out is unscored, and its rest is late", async () => {
  const job = start(["score", ...CENTRED, "--set", "group.timeout=200ms"]);
  job.send(row("a", 0, true, 1), row("b", 0, false));
  await job.untilRows(2);
  job.send(row("b", 1, false), row("b", 2, true, 0), row("c", 0, true, 0), row("d", 0, true, 1));
  await job.untilRows(6);
  expect(job.rows().map(({ reward, late, closed_by }) => `${reward} ${late ? "late" : closed_by}`)).toEqual([
    ...["1 timeout", "null timeout", "null late", "0 late", "0 size", "1 size"],
  ]);
  expect(job.err).toContain("a trajectory lacked some of its rows");
});

test("a sampling that repeats its names is a group of its own, also after a time-out", async () => {
  const sampling = (first, last) => [row("a", 0, last, first), row("b", 0, last, 1 - first)];
  const twice = await run(["score", ...FIELD, "--advantage", "dr-grpo"], [...sampling(1), ...sampling(0)]);
  expect(told(twice.rows)).toEqual(["a0 0.5", "b0 -0.5", "a0 -0.5", "b0 0.5"]);

  const job = start(["score", ...CENTRED, "--set", "group.timeout=200ms"]);
  job.send(...sampling(1));
  await job.untilRows(2);
  job.send(row("a", 1, undefined, 1), ...sampling(0, true));
  await job.untilRows(5);
  expect(told(job.rows().slice(2))).toEqual(["a1 0", "a0 -0.5", "b0 0.5"]);
});

test.each([
  ["ROLL", (name, step) => ({ traj_group_id: "p", traj_id: `[run] ${name}`, step, completion: "" })],
  ["verl", (name, turn) => ({ uid: `p_${name === "a" ? 0 : 1}_${turn}`, input: `${turn}`, output: "", gts: 1 })],
  ["GiGPO", (name, turn) => ({ uid: "p", traj_uid: name, prompt: `${name} ${turn}`, response: "" })],
  ["a spreadsheet", (name, turn) => ({ Group: 1, "Trajectory ID": name, Turn: `${turn}`, Completion: "" })],
  [
    "SkyRL",
    (name, turn) => ({
      trajectory_ids: { instance_id: "p", repetition_id: name === "a" ? 0 : 1 },
      ...{ is_last_step: name === "b" || turn === 1, input_prompt: `${turn}`, output_response: "" },
    }),
  ],
  [
    "a growing prompt",
    (name, turn) => ({
      ...{ traj_id: name, completion: "" },
      prompt: ["user", "assistant", "tool"].slice(0, 1 + 2 * turn).map((role) => ({ role, content: "text" })),
    }),
  ],
])("the rows of %s need no flags", async (_, record) => {
  const records = [
    ["a", 0, 0],
    ["b", 0, 0],
    ["a", 1, 1],
  ].map(([name, turn, outcome]) => ({ ...record(name, turn), outcome }));
  const { rows, err } = await run(["score", ...FIELD], records);
  expect(rows.map(({ advantage }) => advantage.toFixed(4))).toEqual(["0.7071", "-0.7071", "0.7071"]);
  expect(err).toMatch(/default +2 +0.500 +50.0% +1 /);
});

test("fields that only share these names are left alone, and doubtful ones are named", async () => {
  const plain = (outcome) => ({ group: "g", completion: "", outcome });
  const others = { trajectory: [{ role: "user" }], turn: "left", last: "Lovelace", state: "Ohio" };
  const kept = await run(
    ["score", ...CENTRED, "--keep", "all"],
    [0, 1].map((n) => ({ ...plain(n), ...others })),
  );
  expect(kept.rows).toMatchObject([-0.5, 0.5].map((advantage) => ({ advantage, closed_by: "size", ...others })));

  const shared = [0, 1].map((outcome) => ({ ...plain(outcome), trajectory_id: 7 }));
  expect((await run(["score", ...CENTRED], shared)).err).toContain("give --map trajectory=id");
  expect(told((await run(["score", ...CENTRED, "--map", "trajectory=id"], shared)).rows)).toEqual(["0 -0.5", "1 0.5"]);

  const bad = [
    { ...plain(0), is_last_step: false },
    row("a", -1),
    row("a", 0, "maybe"),
    row("a", 0, true, 0, { step_reward: "x" }),
  ];
  const { err, status } = await run(["score", ...CENTRED], bad);
  expect(status).toBe(3);
  for (const cause of ["--map trajectory=FIELD", '"turn" must', '"last" must', '"turn_reward" must'])
    expect(err).toContain(cause);
});

test("a term of group scope gets each trajectory's last row, in a stream and in a request", async () => {
  const path = folder({ "seen.mjs": "export default (texts) => texts.map(() => texts.join('').length);" });
  const term = { use: path("seen.mjs"), scope: "group" };
  const flags = ["--set", `rubrics=${JSON.stringify({ default: { seen: term } })}`, "--group-size", "2"];
  const rows = (last) => [
    row("a", 0, last, 0, { completion: "earlier" }),
    ...[row("a", 1, true, 0, { completion: "x" }), row("b", 0, true, 0, { completion: "yz" })],
  ];
  const rewards = (results) => results.map(({ reward }) => reward);
  expect(rewards((await run(["score", ...flags], rows(undefined))).rows)).toEqual([3, 3, 3]);
  const server = await serve(...flags);
  expect(rewards((await server.post("/v1/score", { rollouts: rows(false) })).body.results)).toEqual([null, 3, 3]);
  const grouped = await server.post("/v1/score", { rollouts: rows(undefined), advantages: true });
  expect(rewards(grouped.body.results)).toEqual([3, 3, 3]);
  await server.untilMetric('rollouts_received_total{run="default",task="default",finish_reason="none"} 4');
});

test("saved rows are scored again as they were, and the report counts trajectories", async () => {
  const records = [row("a", 0, undefined, 0), row("a", 1, undefined, 1), row("b", 0, undefined, 0)];
  const path = folder({ "in.jsonl": toLines(records) });
  for (const name of ["rows.jsonl", "rows.parquet"]) {
    await run(["score", path("in.jsonl"), ...CENTRED, "--keep", "all", "-o", path(name)]);
    expect(told((await run(["score", path(name), ...CENTRED])).rows)).toEqual(["a0 0.5", "a1 0.5", "b0 -0.5"]);
  }
  expect(parseLines(readFileSync(path("rows.jsonl"), "utf8")).map(({ last }) => last)).toEqual([false, true, true]);
  for (const input of [[path("rows.jsonl")], [path("rows.parquet")], [path("in.jsonl"), ...CENTRED]]) {
    const { out } = await run(["report", ...input, "--json"]);
    expect(out).toMatch(/"rollouts": ?2\b/);
    expect(out).not.toMatch(/"rollouts": ?3\b|Rows are missing/);
  }
});

test("a reward's turns reach the row, and any other list is named", async () => {
  const path = folder({
    "r.mjs": "export default (text) => ({ value: 1, turns: text ? ['x'] : [0.5, 1], steps: [1] });",
    "r.py":
      "def compute_score(data_source, solution_str, ground_truth, extra_info):\n    return {'score': 1, 'turns': ['x'] if solution_str else (0.5, 1), 'steps': [1]}\n",
  });
  for (const file of ["r.mjs", "r.py"]) {
    const { rows, err } = await run(
      ["score", "--reward", path(file), "--advantage", "none"],
      [
        { id: "a", completion: "" },
        { id: "b", completion: "x" },
      ],
    );
    const { a, b } = byId(rows);
    expect([a, b].map(({ scores }) => Object.values(scores)[0])).toMatchObject([
      { turns: [0.5, 1] },
      { code: "bad_result" },
    ]);
    expect(err).toContain('a list as "steps"');
  }
});

test("an estimator of whole steps serves a request, and is refused where no step ends", async () => {
  const flags = [...FIELD, "--advantage", "step-zscore", "--set", "advantage.epsilon=0.5"];
  const rollouts = [0, 1].map((outcome) => ({ id: outcome, group: outcome, completion: "", outcome }));
  const server = await serve(...flags);
  expect(told((await server.post("/v1/score", { rollouts, advantages: true })).body.results)).toEqual([
    "0 -0.5",
    "1 0.5",
  ]);
  expect((await server.upload(rollouts)).status).toBe(400);
  const path = folder();
  for (const command of [
    ["score", "--follow", path()],
    ["serve", "--state", path("state")],
    ["worker", "--nats", "nats://127.0.0.1:1"],
  ]) {
    expect(await run([...command, ...flags])).toMatchObject({
      status: 2,
      err: expect.stringContaining("needs a whole step"),
    });
  }
  await expect(scored(from(rollouts), { advantage: { estimator: "grpo", scale: "step" } })).rejects.toThrow(
    "needs a whole step",
  );
});

const peers = outsideData("agents/advantages.jsonl");
test.skipIf(!peers).each([
  ["trl_batch", { estimator: "grpo", scale: "step", epsilon: 1e-4 }],
  ["verl_reinforce_plus_plus_baseline", { estimator: "reinforce-baseline" }],
  ["loongsage_batch_zscore", { estimator: "step-zscore" }],
  ["nemo_rl_leave_one_out", { estimator: "loo-grpo" }],
  ["gigpo_mean_norm", { estimator: "gigpo", count: "rows" }],
])("agrees with the formula of %s", async (kind, advantage) => {
  const records = peers
    .filter((record) => record.kind === kind)
    .map((record) => ({ ...record, outcome: record.reward }));
  const rows = byId(await scored(records, { advantage }));
  expect(records.map(({ id }) => rows[id].advantage)).toEqual(
    records.map((one) => expect.closeTo(one.expected_advantage, 9)),
  );
});
