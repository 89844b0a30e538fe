import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { byId, folder, run, start } from "../support/command.js";
import { options, standIn } from "../support/judge.js";
import { serve } from "../support/server.js";

const VARIABLES = [
  "JUDGE_BASE_URL",
  "OPENAI_BASE_URL",
  "JUDGE_MODEL",
  "JUDGE_API_KEY",
  "OPENAI_API_KEY",
  "JUDGE_MAX_CONCURRENT_REQUESTS",
];
beforeEach(() => {
  for (const name of VARIABLES) vi.stubEnv(name, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

const rollouts = (...texts) => texts.map((completion) => ({ id: completion, prompt: "Q?", completion, reference: 42 }));
const numbered = (count) => rollouts(...Array.from({ length: count }, (_, i) => `n${i}`));
const judging = ({ url }, more = {}) => ["--reward", "judge", ...options({ base_url: url, ...more })];
const outcomes = (rows) => Object.fromEntries(rows.map(({ id, scores: { judge } }) => [id, judge.code ?? judge.value]));
const refuse = (response, status, message, headers = {}) =>
  response.writeHead(status, headers).end(JSON.stringify({ error: { message } }));

test("there is no default address, and the environment can give all the settings", async () => {
  expect(await run(["score", "--reward", "judge"])).toMatchObject({
    status: 2,
    err: expect.stringContaining("JUDGE_BASE_URL"),
  });
  const judge = await standIn(() => sleep(20, "yes"));
  vi.stubEnv("OPENAI_BASE_URL", judge.url);
  await run(["score", "--reward", "judge"], rollouts("<think>hm</think>It is 42."));
  expect(judge.requests[0]).toMatchObject({ model: "gpt-4o-mini", authorization: "Bearer EMPTY", temperature: 0 });
  expect(judge.requests[0].prompt).toMatch(/<question>\nQ\?\n.*<reference>\n42\n.*<completion>\nIt is 42\.\n/s);

  const set = { JUDGE_MODEL: "m", JUDGE_API_KEY: "mine", OPENAI_API_KEY: "other", JUDGE_MAX_CONCURRENT_REQUESTS: "2" };
  for (const [name, value] of Object.entries(set)) vi.stubEnv(name, value);
  await run(["score", "--config", folder({ "r.toml": '[reward]\ntype = "judge"' })("r.toml")], numbered(20));
  expect([judge.requests.at(-1), judge.peak]).toMatchObject([{ model: "m", authorization: "Bearer mine" }, 2]);
});

test("a judge that throttles, stalls and disconnects is tried again, and no fault becomes a zero", async () => {
  const acts = {
    throttled: (response, attempt) =>
      attempt > 1 ? "yes" : refuse(response, 429, "slow down", { "retry-after": "1" }),
    stalled: (_, attempt) => (attempt > 1 ? "no" : undefined),
    dropped: (response, attempt) => (attempt > 2 ? "yes" : response.destroy()),
    broken: (response) => refuse(response, 503, "down"),
    cut: () => ({ finish_reason: "length", message: { content: "yes" } }),
    erred: () => ({ finish_reason: "error", message: { content: "yes" } }),
    aborted: () => ({ finish_reason: { type: "abort" }, message: { content: "yes" } }),
    pondering: () => ({ finish_reason: "stop", message: { content: null, reasoning_content: "yes" } }),
    endless: (response) => refuse(response, 400, "This model's maximum context length is 4096 tokens"),
  };
  const judge = await standIn((prompt, ...rest) =>
    (acts[/<completion>\n(\w*)/.exec(prompt)[1]] ?? (() => "no"))(...rest),
  );
  const flags = [...judging(judge, { retries: 2, timeout: 1 }), "--set", "scoring.timeout=300ms"];
  const { rows } = await run(["score", ...flags], rollouts(...Object.keys(acts), " ", "...", "<think>cut"));
  expect(outcomes(rows)).toEqual({
    ...{ throttled: 1, stalled: 0, dropped: 1, broken: "unavailable", cut: "bad_result", pondering: "bad_result" },
    ...{ erred: "bad_result", aborted: "bad_result", endless: 0, " ": 0, "...": 0, "<think>cut": 0 },
  });
  const tries = (word) => judge.requests.filter(({ prompt }) => prompt.includes(`\n${word}\n`));
  expect([tries("broken").length, judge.requests.length]).toEqual([3, 16]);
  expect(tries("throttled")[1].at - tries("throttled")[0].at).toBeGreaterThan(990);
});

test("an overflow that the completion did not cause is no zero", async () => {
  const judge = await standIn((_, response) => refuse(response, 400, "maximum context length"));
  const { rows } = await run(["score", ...judging(judge, {})], rollouts("one", "two"));
  expect(outcomes(rows)).toEqual({ one: "invalid", two: "invalid" });
  const flags = options({ run_setting: "rupo_pointwise", judge_base_url: judge.url });
  const rated = await run(
    ["score", "--reward", "pointwise", ...flags],
    [{ completion: "<rubric>Be right.</rubric>", metadata: PAIR }],
  );
  expect(rated.rows[0].scores.pointwise.code).toBe("invalid");
});

test("throttling while others are answered does not use up the retries", async () => {
  let running = 0;
  const judge = await standIn(async (_, response) => {
    if (running >= 4) return refuse(response, 429, "busy");
    running++;
    await sleep(30);
    running--;
    return "yes";
  });
  const { rows } = await run(["score", ...judging(judge, { retries: 1 })], numbered(30));
  expect(rows.map(({ reward }) => reward)).toEqual(Array(30).fill(1));
});

test.each([
  [401, "Incorrect API key provided: sk-very-secret"],
  [403, "This key may not use the model"],
  [429, "You exceeded your current quota"],
  [404, "The model `m` does not exist"],
])("a %i stops the run with its cause, and without the key", async (status, message) => {
  const judge = await standIn((_, response) => refuse(response, status, message));
  const flags = judging(judge, { api_key: "sk-very-secret", max_concurrent: 2 });
  const job = start(["score", ...flags, "--advantage", "none"]);
  job.send(...numbered(100));
  expect([await job.exited, job.out]).toEqual([1, ""]);
  expect(job.err).toContain(message.slice(0, 20));
  expect(job.err + (await run(["score", ...flags, "--print-config"])).out).not.toContain("very-secret");
  expect(judge.requests.length).toBeLessThanOrEqual(status === 403 || status === 429 ? 10 : 2);
});

test("OPENAI_API_KEY goes only where it belongs, and a 401 then says how to give a key", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-openai");
  const judge = await standIn((_, response) => refuse(response, 401, "no key"));
  const source = `import { askJudge } from "rollscore"; export default (text) => askJudge(text, { base_url: "${judge.url}" });`;
  const rated = ["--reward", "pointwise", ...options({ run_setting: "rupo_pointwise", judge_base_url: judge.url })];
  const input = [{ completion: "<rubric>Be right.</rubric>", reference: 1, metadata: PAIR }];
  for (const flags of [judging(judge), rated, ["--reward", folder({ "p.mjs": source })("p.mjs")]]) {
    expect((await run(["score", ...flags], input)).err).toMatch(/401: no key.*OPENAI_API_KEY.*JUDGE_API_KEY/);
  }
  expect(new Set(judge.requests.map(({ authorization }) => authorization))).toEqual(new Set(["Bearer EMPTY"]));
  vi.stubEnv("OPENAI_BASE_URL", judge.url);
  expect((await run(["score", ...judging(judge)], input)).err).not.toContain("JUDGE_API_KEY");
  expect(judge.requests.at(-1).authorization).toBe("Bearer sk-openai");
});

test("a judge that has answered outlasts a 403 and a minute's quota, but not a quota that stays spent", async () => {
  const quota = "You exceeded your current quota";
  const acts = {
    fine: () => "yes",
    once: (response, attempt) => (attempt > 1 ? "yes" : refuse(response, 403, "Forbidden")),
    minute: (response, attempt) => (attempt > 1 ? "yes" : refuse(response, 429, quota)),
    blocked: (response) => refuse(response, 403, "Forbidden"),
    spent: (response) => refuse(response, 429, quota),
  };
  const judge = await standIn((prompt, ...rest) => acts[prompt](...rest));
  const { post, job } = await serve(...judging(judge, { template: "{completion}", retries: 1 }));
  const results = [];
  for (const rollout of rollouts("fine", "once", "blocked", "minute")) {
    results.push(...(await post("/v1/score", [rollout])).body.results);
  }
  expect(outcomes(results)).toEqual({ fine: 1, once: 1, blocked: "unavailable", minute: 1 });
  post("/v1/score", rollouts("spent")).catch(() => {});
  expect([await job.exited, job.err]).toEqual([1, expect.stringMatching(/cannot use its endpoint.*current quota/)]);
});

test("a 403 that comes before the first answer does not stop the run", async () => {
  const judge = await standIn(async (prompt, response, attempt) => {
    await vi.waitUntil(() => judge.requests.length >= (prompt === "n0" ? 2 : 3), { timeout: 40_000 });
    return prompt === "n0" && attempt === 1 ? refuse(response, 403, "Forbidden") : "yes";
  });
  const { rows } = await run(["score", ...judging(judge, { template: "{completion}" })], numbered(2));
  expect(outcomes(rows)).toEqual({ n0: 1, n1: 1 });
});

test("a parameter that the model refuses is sent once, and logged once", async () => {
  const judge = await standIn((_, response) => {
    const key = ["max_tokens", "temperature"].find((name) => name in judge.requests.at(-1));
    return key ? refuse(response, 400, `Unsupported parameter: '${key}' is not supported with this model.`) : "yes";
  });
  const flags = judging(judge, { max_concurrent: 1, retries: 0, extra_body: { max_tokens: 9 } });
  const { rows, err } = await run(["score", ...flags], numbered(3));
  expect([rows.map(({ reward }) => reward), judge.requests.length]).toEqual([[1, 1, 1], 5]);
  expect(judge.requests.at(-1).max_completion_tokens).toBe(9);
  expect(err.match(/refuses \w+/g)).toEqual(["refuses max_tokens", "refuses temperature"]);
});

test("a slot that nothing fills is refused at start-up, and other braces reach the judge", async () => {
  const judge = await standIn(() => "yes");
  const literal = String.raw`{"a": {"b": 1}} {} {x} {1, 2} \boxed{} \boxed{answer} \frac{\text{part}}{whole} x_{max}\n`;
  const template = String.raw`${literal}{answer} \boxed{{answer}} {completion}`;
  await run(["score", ...judging(judge, { template })], numbered(1));
  expect(judge.requests[0].prompt).toBe(String.raw`${literal}42 \boxed{42} n0`);

  const wrong = await run([
    "score",
    ...judging(judge, { template: "{completion}{gold!r}\\n{info[0]} {{ question }}" }),
  ]);
  expect(wrong.status).toBe(2);
  expect(wrong.err).toContain("{gold!r}, {info[0]}, { question }; the slots are {question}, {reference}, {completion}");
  const rated = await run([
    "score",
    "--reward",
    "pointwise",
    ...options({ judge_template: "{rubric}{response}{answer}" }),
  ]);
  expect([rated.status, rated.err]).toEqual([
    2,
    expect.stringContaining("{answer}; the slots are {question}, {rubric}"),
  ]);
});

test("a bad key stops the run from a group's term too, after the input has ended", async () => {
  const judge = await standIn((_, response) => refuse(response, 401, "bad key"));
  const source =
    'import { askJudge } from "rollscore"; export default async (texts, _r, _o, at) => [await askJudge(texts[0], at)];';
  const term = { use: folder({ "p.mjs": source })("p.mjs"), scope: "group", options: { base_url: judge.url } };
  const { status, err } = await run(["score", "--set", `rubrics.default=${JSON.stringify(term)}`], numbered(1));
  expect([status, err]).toEqual([1, expect.stringContaining("bad key")]);
});

test("terms and plug-ins, on threads and in processes, share one limit and identical requests", async () => {
  const judge = await standIn(() => sleep(10, "yes"));
  const plugin = `import { askJudge } from "rollscore";
export const onThread = (text, _r, _o, options) => askJudge(text, options).then((reply) => reply === "yes");
export const inProcess = async (text, _r, _o, options) => (await askJudge("Also " + text, options)) === "yes";`;
  const path = folder({ "p.mjs": plugin })("p.mjs");
  const at = { base_url: judge.url };
  const rubric = {
    thread: { use: `${path}:onThread`, options: at },
    process: { use: `${path}:inProcess`, options: at },
    first: { use: "judge", options: at },
    again: { use: "judge", options: { ...at, max_concurrent: 3 } },
  };
  const { rows } = await run(
    ["score", "--set", `rubrics.default=${JSON.stringify(rubric)}`],
    [...numbered(40), ...numbered(40)],
  );
  expect(rows.map(({ reward }) => reward)).toEqual(Array(80).fill(4));
  expect([judge.peak, judge.requests.length]).toEqual([3, 120]);
});

test("requests are spaced to the rate", async () => {
  const judge = await standIn(() => "yes");
  await run(["score", ...judging(judge, { max_per_minute: 300 })], numbered(6));
  expect(judge.requests.at(-1).at - judge.requests[0].at).toBeGreaterThan(600);
});

test("with unless, only what the rule rejected is judged, and the rest does not wait for the judge", async () => {
  let release = (_reply) => {};
  const held = new Promise((resolve) => (release = resolve));
  const judge = await standIn(() => held);
  const second = {
    use: "judge",
    unless: "rule",
    options: { base_url: judge.url, scale: [1, 5], template: "{response}?" },
  };
  const { post, job, untilMetric } = await serve(
    "--set",
    `rubrics.default=${JSON.stringify({ rule: "exact-match", second })}`,
  );
  const slow = Promise.all(numbered(50).map((rollout) => post("/v1/score", [rollout])));
  await job.until(() => judge.requests.length === 50);
  expect((await post("/v1/score", rollouts("42"))).body.results[0].reward).toBe(1);
  release("<score>2</score>");
  expect((await slow)[0].body.results[0]).toMatchObject({ reward: 0.25, scores: { second: { correct: false } } });
  expect(judge.requests.map(({ prompt }) => prompt).sort()[0]).toBe("n0?");
  await untilMetric('judge_requests_total{function="second",outcome="answered"} 50');
  await untilMetric('judge_tokens_total{function="second",kind="prompt"} 500');
  await untilMetric('judge_duration_seconds_count{function="second"} 50');
});

const PAIR = { prompt: "Hi", chosen: "GOOD", rejected: [{ role: "assistant", content: "POOR" }], difficulty: 2 };
const stored = (chosen, rejected) => ({ pointwise_scores: { base: { chosen, rejected } } });
const rating = (prompt) =>
  prompt.includes("Long") ? undefined : `<score>${prompt.includes("GOOD") ? 80 : 30}</score>`;

test.each([
  ["rupo_pointwise", 0.5, -1],
  ["rupo_pointwise_binary", 1, 0],
  ["rupo_pointwise_advantage", 0.3, -1.2],
  ["rupo_pointwise_advantage_binary", 0, -1],
])("%s pays a rubric %d, and none or one too long %d", async (run_setting, paid, least) => {
  const judge = await standIn((prompt, response) => rating(prompt) ?? refuse(response, 400, "maximum context length"));
  const texts = ["<rubric>Be right.</rubric>", "No rubric.", "<rubric>Long</rubric>", "<rubric>.</rubric>"];
  const input = texts.map((completion, id) => ({ id, completion, metadata: { ...PAIR, ...stored(60, 40) } }));
  const flags = options({ run_setting, judge_base_url: judge.url, baseline_model_name: "base" });
  const rows = byId(
    (await run(["score", "--reward", "pointwise", ...flags], [...input, { id: 4, completion: texts[0] }])).rows,
  );
  expect([0, 1, 2, 3].map((id) => rows[id].reward)).toEqual(
    [paid, least, least, least].map((value) => expect.closeTo(value)),
  );
  expect(rows[4].scores.pointwise.code).toBe("bad_reference");
  expect(rows[0].scores.pointwise.metrics).toEqual({
    ...{
      reward: expect.closeTo(paid),
      predicted_pointwise_score: 0,
      score_xml_format_score: 0.2,
      rubric_xml_format_score: 1,
    },
    ...{ rupo_chosen_pointwise_score: 80, rupo_rejected_pointwise_score: 30, rupo_pointwise_reward: 0.5 },
    ...{ rupo_pointwise_binary_reward: 1, baseline_pointwise_margin: 0.2, baseline_pointwise_binary_reward: 1 },
  });
  expect(judge.requests[0].model).toBe("Qwen/Qwen3-4B-Instruct-2507");
  expect(judge.requests.some(({ prompt }) => prompt.includes("GOOD") && prompt.includes("POOR"))).toBe(false);
});

test("preference rows become prompts, two a pair on the standard path, whose references score", async () => {
  const { rows: prompts } = await run(["preferences", "-"], [PAIR]);
  expect(prompts.map(({ id, reference, prompt }) => [id, reference, /GOOD|POOR/.exec(prompt[0].content)[0]])).toEqual([
    ["0-chosen", 100, "GOOD"],
    ["0-rejected", 0, "POOR"],
  ]);
  const input = ["<score>80</score>", "<score>101</score>"].flatMap((completion) =>
    prompts.map(({ id, ...rest }) => ({ ...rest, completion })),
  );
  const rows = byId((await run(["score", "--reward", "pointwise"], input)).rows);
  expect([0, 1, 2, 3].map((id) => rows[id].reward)).toEqual([0.8, 0.2, 0, 0]);
});

test("--hard-only keeps margins of at most 0, and refuses a row without scores", async () => {
  const pairs = [stored(60, 40), stored(50, 50), stored(10, 90), {}].map((scores) => ({ ...PAIR, ...scores }));
  const flags = ["--run-setting", "rupo_pointwise", "--hard-only", "--baseline-model-name", "base"];
  const { rows, status, err } = await run(["preferences", "-", ...flags], pairs);
  expect([status, rows.map(({ id }) => id), err]).toEqual([
    3,
    [1, 2],
    expect.stringMatching(/line 4: .*pointwise_scores/),
  ]);
  expect(rows[0].prompt[0].content).not.toMatch(/GOOD|POOR/);
});

test("the rubric-learning example runs from preference rows to advantages", async () => {
  const job = start([], { entry: "examples/rubric-learning/run.mjs" });
  expect(await job.exited, job.err).toBe(0);
  const rows = job.rows();
  const advantagesOf = (text) =>
    rows.filter(({ completion }) => completion.includes(text)).map(({ advantage }) => Math.sign(advantage));
  expect([rows.length, advantagesOf("reason"), advantagesOf("No rubric")]).toEqual([12, [1, 1, 1], [-1, -1, -1]]);
});
