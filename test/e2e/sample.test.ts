import { readFileSync } from "node:fs";
import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { byId, folder, run, start } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";
import { delta, event, modelServer } from "../support/model-server.js";

const command = (url, size, ...more) => [
  ...["sample", "-", "--base-url", url, "--model", "m", "--group-size", `${size}`, "--reward", "gsm8k"],
  ...["--workers", "1", ...more],
];
const prompts = (...texts) => texts.map((prompt) => ({ id: prompt, prompt, reference: 1 }));
const right = (count) => Array(count).fill("#### 1");
const obliging = ({ n }, reply) => reply.stream(right(n));

test("each prompt gives a group, with its fields read as a rollout's are", async () => {
  const server = await modelServer((_, reply) => reply.stream(["#### 12345678901234567891", "#### 2"]));
  const line = `{"question":"q","gold":{"n":12345678901234567891},"data_source":"t","step":3,"completion":"own"}\n`;
  const flags = "--map reference=gold.n --temperature 0.5 --top-p 0.9 --max-tokens 9 --extra-body a.b=1 --system S";
  const { status, rows, out, err } = await run(command(server.url, 2, ...flags.split(" ")), line + line);
  expect(status).toBe(0);
  expect(rows.map(({ id }) => id).sort()).toEqual(["0-0", "0-1", "1-0", "1-1"]);
  expect(byId(rows)["1-0"]).toMatchObject({
    ...{ group: "1", task: "t", step: 3, reward: 1, advantage: expect.closeTo(Math.SQRT1_2), closed_by: "size" },
    ...{ prompt: "q", completion: "#### 12345678901234567891", finish_reason: "stop", input_completion: "own" },
  });
  expect(out).toContain(`"reference":12345678901234567891`);
  expect(out).not.toContain("completion_tokens");
  expect(err).toContain("prompt from question");
  expect(server.requests[0].url).toBe("/v1/chat/completions");
  expect(server.requests[0].body).toMatchObject({
    ...{ model: "m", n: 2, stream: true, temperature: 0.5, top_p: 0.9, max_tokens: 9, a: { b: 1 } },
    messages: [
      { role: "system", content: "S" },
      { role: "user", content: "q" },
    ],
  });
});

test("prompts may be a table, and get their references before any is sampled", async () => {
  const server = await modelServer(obliging);
  const references = folder({ "gold.json": '[{"id":"a","answer":1}]' })("gold.json");
  const { status, rows } = await run(command(server.url, 2, "--references", references), "ID,Question\na,p\nb,q\n");
  expect([status, server.requests.length, rows.map(({ reward }) => reward)]).toEqual([3, 1, [1, 1]]);
});

test("prompts that name the same group do not mix", async () => {
  let secondSent = false;
  const server = await modelServer(async ({ prompt }, reply) => {
    if (prompt === "b") return reply.stream(["b", "b"]).then(() => (secondSent = true));
    await reply.send(delta(0, { content: "a" }, "stop"), delta(1, { content: "a" }));
    await vi.waitUntil(() => secondSent, { timeout: 40_000 });
    await reply.send(delta(1, {}, "stop"));
    reply.done();
  });
  const input = prompts("a", "b").map((prompt) => ({ ...prompt, group: "g" }));
  const { rows } = await run(command(server.url, 2, "--emit", "groups", "--keep", "reference"), input);
  expect(rows.map(({ rollouts }) => rollouts.map(({ completion }) => completion).join(""))).toEqual(["aa", "bb"]);
});

test("a bad line or a refused prompt is rejected by its own line, and costs nothing else", async () => {
  const server = await modelServer((request, reply) => {
    if (request.prompt === "long") return reply.refuse(400, "This model's maximum context length is 8 tokens");
    return request.prompt === "odd" ? reply.refuse(400, "roles must alternate") : obliging(request, reply);
  });
  const path = folder();
  const turns = [
    { role: "user", content: "chat" },
    { role: "assistant", content: "the data set's answer" },
  ];
  const records = [{ reference: 1 }, ...prompts("long", "odd", "x".repeat(3000)), { messages: turns, reference: 1 }];
  const flags = ["--rejects", path("bad"), "--max-line-bytes", "2000"];
  const { status, rows } = await run(command(server.url, 4, ...flags), `\n{broken\n${toLines(records)}`);
  expect([status, rows.map(({ prompt }) => prompt)]).toEqual([3, Array(4).fill(turns.slice(0, 1))]);
  const rejected = parseLines(readFileSync(path("bad"), "utf8")).sort((a, b) => a.line - b.line);
  expect(rejected.map(({ line, reason }) => `${line} ${reason}`)).toEqual(
    [/^2 not valid JSON/, /^3 no prompt/, /^4 .*context length/, /^5 .*alternate/, /^6 .*longer than/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  expect(server.requests.filter(({ prompt }) => prompt === "long")).toHaveLength(1);
});

test.each([
  ["ignores n", 1, (_, reply) => reply.stream(right(1))],
  ["caps n", 2, ({ n }, reply) => reply.stream(right(Math.min(n, 2)))],
  ["refuses n", 1, ({ n }, reply) => (n > 1 ? reply.refuse(422, "no") : reply.stream(right(1)))],
  ["refuses n above 2", 2, ({ n }, reply) => (n > 2 ? reply.refuse(400, "no") : reply.stream(right(n)))],
])("a server that %s is topped up, and remembered", async (_, limit, answer) => {
  const server = await modelServer(answer);
  const { status, rows, err } = await run(command(server.url, 4, "--concurrency", "1"), prompts("a", "b", "c"));
  expect(err).toContain("each group so far repeats one completion");
  expect([status, Object.keys(byId(rows)).length, rows.length]).toEqual([0, 12, 12]);
  expect(server.requests.filter(({ prompt }) => prompt === "b").map(({ n }) => n)).toEqual(
    Array(4 / limit).fill(limit),
  );
  expect(rows.map((row) => row.completion_tokens)).toEqual(Array(12).fill(limit === 1 ? 7 : undefined));
});

test("with a seed, each rollout has its own, and no more requests run at once than allowed", async () => {
  let [running, most] = [0, 0];
  const server = await modelServer(async ({ body }, reply) => {
    if (body.stream_options) return reply.refuse(400, "unknown field stream_options");
    most = Math.max(most, ++running);
    await sleep(10);
    running--;
    await reply.stream([`seed ${body.seed}`]);
  });
  const { rows } = await run(command(server.url, 3, "--seed", "10", "--concurrency", "2"), prompts("a", "b"));
  expect(rows.map(({ id, completion }) => `${id} ${completion}`).sort()).toEqual(
    ["a-0", "a-1", "a-2", "b-0", "b-1", "b-2"].map((id, index) => `${id} seed ${10 + index}`),
  );
  expect(most).toBeLessThanOrEqual(2);
});

test("reasoning, tool calls and null content survive a stream that is split at every byte", async () => {
  const call = (fields) => ({ content: null, tool_calls: [{ index: 0, ...fields }] });
  const events = [
    delta(1, { reasoning_content: "é𝛑" }),
    delta(0, { content: null, reasoning: "so", reasoning_content: "so" }),
    delta(2, call({ id: "c", function: { name: "f", arguments: '{"a"' } })),
    delta(0, { content: "#### 1" }, "stop"),
    delta(2, call({ function: { arguments: ":1}" } }), "tool_calls"),
    delta(3, { content: null }, "content_filter"),
    delta(1, {}, "length"),
  ];
  const server = await modelServer(async (_, reply) => {
    for (const byte of Buffer.from(`: ping\n\n${events.map(event).join("")}`.replaceAll("\n", "\r\n"))) {
      await reply.write(Buffer.of(byte));
      await turn();
    }
    reply.response.end();
  });
  const rows = byId((await run(command(server.url, 4), prompts("a"))).rows);
  expect([0, 1, 2, 3].map((seat) => rows[`a-${seat}`].completion)).toEqual([
    "<think>so</think>#### 1",
    "<think>é𝛑",
    [
      {
        role: "assistant",
        content: "",
        tool_calls: [{ id: "c", type: "function", function: { name: "f", arguments: '{"a":1}' } }],
      },
    ],
    "",
  ]);
});

test("the completions endpoint, answering with plain JSON", async () => {
  const choices = [0, 1].map((index) => ({ index, text: `#### ${index}`, finish_reason: "stop", token_ids: [5, 6] }));
  const server = await modelServer((_, reply) => reply.json(200, { choices, usage: { completion_tokens: 4 } }));
  const { rows } = await run(command(server.url, 2, "--endpoint", "completions"), prompts("a"));
  expect(rows.flatMap(({ reward, completion_tokens }) => [reward, completion_tokens])).toEqual([0, 2, 1, 2]);
  expect(server.requests).toMatchObject([{ url: "/v1/completions", body: { prompt: "a" } }]);
});

test("after a failure, only what is unfinished is asked for again", async () => {
  const failures = {
    dropped: (reply) => reply.response.destroy(),
    silent: () => {},
    pinging: (reply) => {
      const pings = setInterval(() => reply.write(": ping\n\n"), 50);
      reply.response.on("close", () => clearInterval(pings));
    },
    ended: (reply) => reply.done(),
    error: (reply) => reply.send({ error: { message: "out of memory", code: 500 } }),
    aborted: (reply) => reply.send(delta(0, {}, "abort"), delta(2, {}, "abort")).then(reply.done),
    garbled: (reply) => reply.write("data: {nonsense\n\n"),
  };
  const server = await modelServer(async ({ prompt, attempt, n }, reply) => {
    if (attempt > 0) return reply.stream(Array(n).fill("again"));
    await reply.send(
      delta(0, { content: "part" }),
      delta(2, { content: "part" }),
      delta(1, { content: "first" }, "stop"),
    );
    failures[prompt](reply);
  });
  const names = Object.keys(failures);
  const { status, rows } = await run(command(server.url, 3, "--idle-timeout", "2s"), prompts(...names));
  expect([status, rows.length]).toEqual([0, 3 * names.length]);
  for (const name of names) {
    expect([0, 1, 2].map((seat) => byId(rows)[`${name}-${seat}`].completion)).toEqual(["again", "first", "again"]);
    expect(server.requests.filter(({ prompt }) => prompt === name).map(({ n }) => n)).toEqual([3, 2]);
  }
});

test("overload is retried, and a rollout holds its place when retries run out", async () => {
  const server = await modelServer(async (request, reply) => {
    if (request.prompt === "busy") {
      return request.attempt > 0 ? obliging(request, reply) : reply.refuse(429, "slow down", { "retry-after": "1" });
    }
    if (request.attempt > 0) return reply.refuse(503, "on fire");
    await reply.send(delta(0, { content: "#### 1" }, "stop"), delta(1, { content: "#### 1" }));
    reply.response.destroy();
  });
  const { status, rows, err } = await run(command(server.url, 2, "--retries", "1"), prompts("busy", "broken"));
  expect([status, server.requests.length, rows.filter(({ reward }) => reward === 1).length]).toEqual([0, 4, 3]);
  expect(byId(rows)["broken-1"]).toMatchObject({
    ...{ reward: null, advantage: 0, group_size: 2, completion: "", finish_reason: "abort" },
    generator_error: expect.stringContaining("on fire"),
  });
  expect(err).toMatch(/line 2: 1 of its rollouts aborted.*aborted and unscored: 1/s);
});

test.each([
  [401, "Incorrect API key: sk-secret", "401: Incorrect API key: ***"],
  [404, "The model `m` does not exist.", "does not exist"],
  [400, "top_k is out of range", "taken none"],
])("%i %s stops the run, without showing the key", async (code, message, shown) => {
  vi.stubEnv("OPENAI_API_KEY", "sk-secret");
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await modelServer((_, reply) => reply.refuse(code, message));
  vi.stubEnv("OPENAI_BASE_URL", server.url);
  const job = start(command(server.url, 1, "--concurrency", "2"));
  job.send(...prompts(...Array(100).fill("a")));
  expect([await job.exited, job.out, job.err]).toEqual([1, "", expect.stringContaining(shown)]);
  expect(job.err).not.toContain("sk-secret");
  expect(server.requests[0].headers.authorization).toBe("Bearer sk-secret");
  expect(server.requests.length).toBeLessThan(30);
});

test("OPENAI_API_KEY is not sent to another server, whose 401 then says how to give a key", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-secret");
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await modelServer((_, reply) => reply.refuse(401, "no key"));
  const { status, err } = await run(command(server.url, 1), prompts("a"));
  expect([status, err]).toEqual([1, expect.stringMatching(/401: no key.*--api-key/)]);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

/** A model with a context of 1000 tokens, a word each, that goes on until it is stopped. It says how many it wrote. */
const limited = (wording) =>
  modelServer(({ body, prompt, n }, reply) => {
    const [used, asked] = [prompt.split(" ").length, body.max_tokens ?? 16];
    return used + asked > 1000 ? reply.refuse(400, wording(used, asked)) : reply.stream(Array(n).fill(`${asked}`));
  });
const counting = (used) =>
  `This model's maximum context length is 1000 tokens and your request has ${used} input tokens`;
const uncounted = (_, asked) =>
  asked > 1000
    ? `max_tokens=${asked} cannot be greater than max_model_len=1000.`
    : `This model's maximum context length is 1000 tokens. Your prompt contains at least ${1001 - asked} input tokens`;
const ofWords = (...counts) => counts.map((id) => ({ id, prompt: "w ".repeat(id).trim(), reference: 1 }));

test.each([
  ["counts the prompt", counting, [399, 987]],
  ["states only its context", uncounted, [370, 987]],
  ["states nothing", () => "the prompt is too long", [256, 512]],
])("the completions endpoint is asked for what fits, from a server that %s", async (_, wording, limits) => {
  const server = await limited(wording);
  const flags = ["--endpoint", "completions", "--concurrency", "1"];
  const { status, rows } = await run(command(server.url, 2, ...flags), ofWords(600, 1200, 3));
  expect([status, rows.length]).toEqual([3, 4]);
  expect(["600-1", "3-1"].map((id) => Number(byId(rows)[id].completion))).toEqual(limits);
});

test.each([
  ["chat", counting],
  ["completions", uncounted],
])("--max-tokens above the context stops a %s run, and one below it costs only long prompts", async (kind, wording) => {
  const server = await limited(wording);
  const sample = (limit) => run(command(server.url, 2, "--endpoint", kind, "--max-tokens", limit), ofWords(600, 3));
  expect(await sample("1000")).toMatchObject({
    status: 1,
    err: expect.stringContaining("--max-tokens 1000 is too many"),
  });
  expect(await sample("500")).toMatchObject({ status: 3, rows: [{ completion: "500" }, { completion: "500" }] });
});

test("a model that refuses max_tokens and temperature is sampled without them", async () => {
  const server = await modelServer((request, reply) => {
    const key = ["max_tokens", "temperature"].find((name) => name in request.body);
    return key ? reply.refuse(400, `Unsupported parameter: '${key}'`) : obliging(request, reply);
  });
  const { status, rows, err } = await run(
    command(server.url, 2, "--temperature", "0.5", "--max-tokens", "9"),
    prompts("a", "b"),
  );
  expect([status, rows.length, err.match(/refuses \w+/g).length]).toEqual([0, 4, 2]);
  expect(server.requests.at(-1).body).toMatchObject({ n: 2, max_completion_tokens: 9 });
});

test("a server that is not there stops the run, without showing the password", async () => {
  const server = await modelServer(obliging);
  server.close();
  const { status, err } = await run(command(server.url.replace("//", "//me:hunter2@"), 2), prompts("a"));
  expect([status, err]).toEqual([1, expect.stringMatching(/cannot reach.*ECONNREFUSED/)]);
  expect(err).not.toMatch(/hunter2|trying again/);
});

test("a server that goes away stops the run, after a row for what had finished", async () => {
  const server = await modelServer(async (_, reply) => {
    await reply.send(delta(0, { content: "#### 1" }, "stop"), delta(1, { content: "#### 1" }));
    server.close();
  });
  const { status, rows, err } = await run(command(server.url, 2, "--retries", "1"), prompts("a"));
  expect([status, err]).toEqual([1, expect.stringContaining("error: cannot reach")]);
  expect(rows).toMatchObject([{ id: "a-0", reward: 1, closed_by: "shutdown" }]);
});

test("a choice is scored while others still stream, and SIGINT keeps it", async () => {
  const server = await modelServer((_, reply) =>
    reply.send(delta(0, { content: "#### 1" }), delta(1, { content: "#### 1" }, "stop")),
  );
  const job = start(command(server.url, 2, "--metrics-port", "0"));
  job.send(...prompts("a"));
  await job.until(() => /metrics on \S+\n/.test(job.err));
  const metrics = async () => (await fetch(/metrics on (\S+)/.exec(job.err)[1])).text();
  await job.until(async () => /^rollscore_rollouts\w*\{.*\} 1$/m.test(await metrics()));
  job.child.kill("SIGINT");
  expect(await job.exited).toBe(0);
  expect(job.rows()).toMatchObject([{ id: "a-1", reward: 1, closed_by: "shutdown" }]);
});

test("a stalled consumer stops the requests", async () => {
  const server = await modelServer((_, reply) => reply.stream([`${"word ".repeat(40_000)}#### 1`]));
  const job = start(command(server.url, 1, "--concurrency", "2"), { collect: false });
  job.child.stdin.end(toLines(prompts(...Array(80).fill("a"))));
  await job.until(() => server.requests.length > 10);
  await sleep(1000);
  expect(server.requests.length).toBeLessThan(50);
  job.child.stdout.setEncoding("utf8").on("data", (text) => (job.out += text));
  expect([await job.exited, job.rows().length]).toEqual([0, 80]);
});

test("bad usage is refused before any request", async () => {
  const server = await modelServer(obliging);
  for (const [args, message] of [
    [["sample", "-", "--model", "m", "--group-size", "2"], "--base-url"],
    [["sample", "-", "--model", "m", "--base-url", server.url], "--group-size"],
    [command(server.url, 2, "--temperature", "warm"), "--temperature"],
    [command(server.url, 2, "--extra-body", "n=3"), "cannot set"],
  ]) {
    expect(await run(args, prompts("a"))).toMatchObject({ status: 2, err: expect.stringContaining(message) });
  }
  expect(server.requests).toEqual([]);
});

test("a prompt's tools are sent as the chat API takes them", async () => {
  const server = await modelServer(obliging);
  const add = { name: "add", parameters: { properties: { a: { type: "integer" } } } };
  const fromTable = {
    ...add,
    description: null,
    parameters: { properties: { ...add.parameters.properties, b: null } },
  };
  const spellings = [
    [{ type: "function", function: add }],
    [fromTable],
    JSON.stringify([{ type: "function", ...add }]),
  ];
  await run(
    command(server.url, 1),
    spellings.map((tools) => ({ prompt: "p", tools, tool_choice: "required" })),
  );
  expect(server.requests.map(({ body }) => [body.tools, body.tool_choice])).toEqual(
    Array(3).fill([[{ type: "function", function: add }], "required"]),
  );
});

const logprobs = (...values) => ({ content: values.map((logprob) => ({ token: "t", logprob })) });
const ended = { index: 0, finish_reason: "stop" };

test.each(
  Object.entries({
    "vLLM's chat stream": [
      { model: "served", prompt_token_ids: [7], choices: [{ index: 0, delta: { content: "" } }] },
      { choices: [{ index: 0, delta: { content: "#### " }, token_ids: [1], logprobs: logprobs(-1) }] },
      { choices: [{ ...ended, delta: { content: "1" }, token_ids: [2], logprobs: logprobs(-0.5) }] },
    ],
    "a completions stream": [
      {
        model: "served",
        choices: [
          { index: 0, text: "#### ", prompt_token_ids: [7], token_ids: [1], logprobs: { token_logprobs: [-1] } },
        ],
      },
      {
        choices: [
          { ...ended, text: "1", prompt_token_ids: null, token_ids: [2], logprobs: { token_logprobs: [-0.5] } },
        ],
      },
    ],
    "SGLang's whole chat reply": {
      model: "served",
      choices: [
        {
          ...ended,
          message: { content: "#### 1" },
          prompt_token_ids: [7],
          response_token_ids: [1, 2],
          logprobs: logprobs(-1, -0.5),
        },
      ],
    },
  }),
)("rows keep the token ids, log-probabilities and model of %s", async (_, sent) => {
  const server = await modelServer((_, reply) =>
    Array.isArray(sent) ? reply.send(...sent).then(reply.done) : reply.json(200, sent),
  );
  const { rows } = await run(command(server.url, 1, "--keep", "reference"), prompts("p"));
  expect(rows).toMatchObject([
    { reward: 1, model: "served", prompt_ids: [7], completion_ids: [1, 2], logprobs: [-1, -0.5], completion_tokens: 2 },
  ]);
});
