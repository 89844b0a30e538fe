import { readFileSync } from "node:fs";
import {
  Field,
  List,
  Struct,
  Table,
  tableFromIPC,
  tableFromJSON,
  tableToIPC,
  Utf8,
  vectorFromArray,
} from "apache-arrow";
import { expect, test } from "vitest";
import { byId, fixture, run } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";
import { ARROW, NDJSON, pair, serve } from "../support/server.js";

const numbered = (count) =>
  Array.from({ length: count }, (_, i) => ({ id: i, group: i % 97, completion: `é\n#### ${i % 3}`, reference: 1 }));

test("rows come back in order, and with advantages they are the command's own", async () => {
  const flags = ["--config", "examples/rollscore.yaml"];
  const rollouts = parseLines(readFileSync("examples/rollouts.jsonl", "utf8"));
  const { post } = await serve(...flags);
  const expected = byId((await run(["score", ...flags], rollouts)).rows);

  const { results } = (await post("/v1/score", JSON.stringify({ rollouts, advantages: true }, null, 2))).body;
  expect(results).toEqual(rollouts.map(({ id }) => expected[id]));
  const plain = (await post("/v1/score", { rollouts })).body.results;
  expect(plain).toEqual(results.map(({ advantage, group_size, closed_by, flat, ...row }) => row));
  expect((await post("/v1/score", { rollouts: [] })).body).toEqual({ results: [] });
});

test("a large request and many small ones at once each get their own rows", async () => {
  const { post } = await serve("--reward", "gsm8k");
  const rollouts = numbered(20_000);
  const [large, ...small] = await Promise.all([
    post("/v1/score?advantages=true", toLines(rollouts), NDJSON),
    ...rollouts.slice(0, 200).map((rollout) => post("/v1/score", { rollouts: [rollout] })),
  ]);
  const outcome = ({ id, reward }) => `${id}:${reward}`;
  const expected = rollouts.map(({ id }) => `${id}:${Number(id % 3 === 1)}`);
  expect(large.body.results.map(outcome)).toEqual(expected);
  expect(large.body.results[0].group_size).toBe(207);
  expect(small.map(({ body }) => outcome(body.results[0]))).toEqual(expected.slice(0, 200));
});

test("a hung reward costs its own rollout, and other requests are answered meanwhile", async () => {
  const { post } = await serve("--reward", fixture("moody.mjs:moody"), "--set", "scoring.timeout=3s");
  let hungAnswered = false;
  const hung = post("/v1/score", { rollouts: [{ completion: "loop" }, { completion: "1" }] });
  void hung.then(() => (hungAnswered = true));
  for (let i = 0; i < 10; i++) expect((await post("/v1/score", [{ completion: "1" }])).body.results[0].reward).toBe(1);
  expect(hungAnswered).toBe(false);
  expect((await hung).body.results.map(({ reward }) => reward)).toEqual([null, 1]);
});

test("only advantages need what the estimator reads", async () => {
  const { post } = await serve("--reward", "gsm8k", "--advantage", "opo");
  expect((await post("/v1/score", { rollouts: pair("g") })).status).toBe(200);
  expect((await post("/v1/score", { rollouts: pair("g"), advantages: true })).body.error).toMatch(/completion_tokens/);
});

test("a malformed request is refused, and the reply names the field", async () => {
  const { post } = await serve("--reward", "gsm8k", "--set", "server.max_records=5");
  const [good] = pair("g");
  const cases = [
    ["{not json", 400, "rollouts"],
    ["", 400, "rollouts"],
    [{ rollouts: "x" }, 400, "rollouts"],
    [{ rollouts: [good, { id: 1 }] }, 400, "rollouts[1]"],
    [{ rollouts: [good, 3] }, 400, "rollouts[1]"],
    [`{"rollouts":[{"completion":"a\nb"}]}`, 400, "rollouts[0]"],
    [{ rollouts: [good], advantage: true }, 400, "advantage"],
    [{ rollouts: [good], advantages: "maybe" }, 400, "advantages"],
    [{ rollouts: [good], reward: "./mine.js" }, 400, "reward"],
    [`{"rollouts":[${JSON.stringify(good)}]`, 400, undefined],
    [`{"rollouts":[${"[".repeat(100_000)}`, 413, undefined],
    [{ rollouts: Array(6).fill(good) }, 413, undefined],
    [{ rollouts: [{ completions: Array(6).fill("a") }] }, 413, "rollouts"],
  ];
  for (const [body, status, field] of cases) {
    const reply = await post("/v1/score", body);
    expect([reply.status, reply.body.field], reply.body.error).toEqual([status, field]);
  }
  expect((await post("/v1/score", "a=1", "application/x-www-form-urlencoded")).status).toBe(415);
  expect((await post("/v1/score?rum=a", { rollouts: [] })).body.error).toMatch(/did you mean "run"/);
  expect((await post("/v1/nothing", {})).status).toBe(404);
});

test("Arrow goes in and comes out", async () => {
  const { url, post } = await serve("--reward", "gsm8k", "--keep", "metadata");
  const rollouts = numbered(3000).map(({ id, ...rest }) => ({ ...rest, id: 2n ** 62n + BigInt(id) }));
  const tags = new Struct([new Field("tags", new List(new Field("item", new Utf8())))]);
  const metadata = vectorFromArray(
    rollouts.map((_, i) => ({ tags: ["a", `${i % 2}`] })),
    tags,
  );
  const table = tableFromJSON(rollouts).assign(new Table({ metadata }));
  const sliced = new Table([...table.slice(0, 1).batches, ...table.slice(1).batches]);
  const headers = { "content-type": ARROW, accept: ARROW };
  const response = await fetch(`${url}/v1/score?advantages=true`, {
    method: "POST",
    headers,
    body: tableToIPC(sliced),
  });
  const rows = tableFromIPC(new Uint8Array(await response.arrayBuffer())).toArray();
  expect(rows.map(({ id, reward }) => [id, reward])).toEqual(
    rollouts.map(({ id }, i) => [`${id}`, Number(i % 3 === 1)]),
  );
  expect(rows[1].toJSON()).toMatchObject({ group_size: 31n, task: null, kept: '{"metadata":{"tags":["a","1"]}}' });

  expect((await post("/v1/score", tableToIPC(table, "file"), ARROW)).body.results).toHaveLength(3000);
  for (const broken of [
    tableToIPC(table).subarray(0, 5000),
    Buffer.concat([tableToIPC(table), tableToIPC(table)]),
    Buffer.from("{}"),
    Buffer.alloc(0),
  ]) {
    expect((await post("/v1/score", broken, ARROW)).body.error).toMatch(/not valid Arrow/);
  }
});

test("OpenRLHF and slime are answered in their own forms, with a counted fallback", async () => {
  const { post, job, untilMetric } = await serve("--reward", "gsm8k", "--fallback", "-1", "--map", "reference=gold");
  const prompt = "<|im_start|>user\nFor example: #### 7<|im_end|>\n<|im_start|>assistant\n";
  const query = [`${prompt}#### 7<|im_end|>\n`, `${prompt.slice(20)}No idea.<|im_end|>`, `${prompt}#### 7`];
  expect(
    (await post("/get_reward", { query, prompts: [prompt, prompt, prompt], labels: ["7", "7", null] })).body,
  ).toEqual({
    rewards: [1, 0, -1],
    scores: [1, 0, -1],
    extra_logs: { gsm8k: [1, 0, 0], accuracy: [1, 0, 0], unscored: [0, 0, 1] },
  });
  expect((await post("/get_reward", { query: [], prompts: [], labels: [] })).body.rewards).toEqual([]);
  expect(await post("/get_reward", { query, labels: ["7"] })).toMatchObject({ status: 400, body: { field: "labels" } });

  const messages = [{ role: "user", content: "?" }];
  expect((await post("/slime", { prompt: messages, response: "#### 7<|im_end|>", label: 7 })).body).toBe(1);
  expect((await post("/slime", { prompt: "?", response: "#### 7", label: null })).body).toBe(-1);
  expect(await post("/slime", { prompt: "?" })).toMatchObject({ status: 400, body: { field: "response" } });
  await untilMetric('fallbacks_total{route="/slime"} 1');
  await job.until(() => /\/slime answered -1 .*bad_reference/.test(job.err));
});

test("?task= selects the rubric where the protocol has no field for it", async () => {
  const { post } = await serve("--set", "rubrics.echo=exact-match");
  expect((await post("/slime?task=echo", { response: "Yes</s>", label: "yes" })).body).toBe(1);
  expect((await post("/slime", { response: "Yes", label: "yes" })).body.error).toMatch(/no rubric/);
});

test("rollouts that were scored before their request failed count as abandoned", async () => {
  const { post, untilMetric } = await serve("--reward", "gsm8k");
  // So many make several batches, of which the first are scored before the last is read.
  expect((await post("/v1/score", [...numbered(20_000), {}])).status).toBe(400);
  await untilMetric('rollouts_discarded_total{reason="abandoned"} 20000');
});

test("NeMo Gym gets its request back with the reward, and a rollout with the fallback is masked", async () => {
  const { post } = await serve("--reward", "gsm8k", "--fallback", "-1");
  const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "#### 7" }] }];
  const request = { responses_create_params: { input: "?" }, response: { output }, expected_answer: "7", reward: 0 };
  const right = (await post("/verify", request)).body;
  expect(right).toMatchObject({ ...request, reward: 1, reward_components: { gsm8k: 1 }, mask_sample: false });
  const masked = (await post("/verify", { ...request, expected_answer: null })).body;
  expect(masked).toMatchObject({
    reward: -1,
    mask_sample: true,
    failure_reason: expect.stringMatching("bad_reference"),
  });
  expect(await post("/verify", { ...request, response: {} })).toMatchObject({ body: { field: "response.output" } });

  expect((await post("/seed_session", { resources_session_id: "s" })).body).toEqual({ resources_session_id: "s" });
  expect((await post("/aggregate_metrics", { verify_responses: [right, masked] })).body.key_metrics).toEqual({
    "mean/reward": 1,
    "mean/reward_gsm8k": 1,
    "mean/accuracy": 1,
    "mean/unscored": 0.5,
  });
});
