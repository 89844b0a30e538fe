import { expect, test } from "vitest";
import { guard } from "../../src/server/guard.js";
import { fixture, folder, run } from "../support/command.js";
import { toLines } from "../support/data.js";
import { NDJSON, pair, serve } from "../support/server.js";

const JSON_BODY = { "content-type": "application/json" };

test("an address other than loopback needs a token or an explicit opt-out", async () => {
  const { status, err } = await run(["serve", "--host", "0.0.0.0", "--port", "0"]);
  expect([status, err]).toEqual([2, expect.stringMatching(/needs a token/)]);
  const open = guard({ host: "0.0.0.0", allow_unauthenticated: true, allowed_hosts: [] });
  expect(open({ host: "trainer-3:8377" }, false)).toBeUndefined();
  expect(open({ host: "trainer-3:8377", origin: "http://page.example" }, false).status).toBe(403);
});

test("the token is taken as a bearer or from the URL, and never shown", async () => {
  const { url, job } = await serve("--token", "s3:cret");
  const status = async (path, authorization?) =>
    (await fetch(url + path, { headers: authorization && { authorization } })).status;
  const basic = (text) => `Basic ${btoa(text)}`;
  for (const right of ["Bearer s3:cret", basic("anyone:s3:cret")]) expect(await status("/metrics", right)).toBe(200);
  for (const wrong of [undefined, "Bearer s3", "Bearer ", basic("s3:"), basic(":"), "s3:cret"]) {
    expect(await status("/v1/groups?follow=false", wrong)).toBe(401);
  }
  expect([await status("/healthz?x=1"), await status("/readyz"), await status("/openapi.json")]).toEqual([
    200, 200, 401,
  ]);
  expect(job.err).not.toContain("cret");
});

test("web pages are refused, on the metrics port too", async () => {
  const { open, url, job } = await serve("--set", 'server.allowed_hosts=["Scorer"]', "--metrics-port", "0");
  const status = async (headers) => {
    const { body, reply } = open("/v1/score", { ...JSON_BODY, ...headers });
    body.end("[]");
    return (await reply()).status;
  };
  const foreign = [
    { origin: "http://page.example" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { "sec-fetch-site": "cross-site" },
    { host: "page.example" },
    { host: "127.0.0.1.page.example", origin: "http://127.0.0.1.page.example" },
  ];
  for (const headers of foreign) expect(await status(headers)).toBe(403);
  for (const headers of [{ origin: url }, { host: "localhost:9" }, { host: "[::1]:9" }, { host: "scorer" }]) {
    expect(await status(headers)).toBe(200);
  }
  const metrics = job.err.match(/metrics on (\S+)/)[1];
  expect((await fetch(metrics, { headers: { origin: "http://page.example" } })).status).toBe(403);
});

test("a body past the limit is refused before it has all come", async () => {
  const { open } = await serve("--set", "server.max_body_bytes=1000");
  const announced = open("/v1/rollouts", { "content-type": NDJSON, "content-length": 2 ** 40 });
  announced.body.flushHeaders();
  const chunked = open("/v1/score", JSON_BODY);
  chunked.body.write(" ".repeat(2000));
  expect([(await announced.reply()).status, (await chunked.reply()).status]).toEqual([413, 413]);
});

test("runs are limited, and one that has long been spent makes room", async () => {
  const { upload, post, job, metrics } = await serve("--set", "server.max_runs=2", "--set", "server.retry_window=1s");
  expect((await post("/v1/groups/ack?run=typo", { cursor: "0123456789abcdef-1" })).status).toBe(409);
  await upload([pair("open")[0]], "?run=a");
  expect((await post("/v1/score?run=b", pair("g"))).status).toBe(200);
  expect((await upload(pair("g"), "?run=c")).status).toBe(429);
  await job.until(async () => (await upload(pair("g"), "?run=c")).status === 202);
  expect(await metrics()).not.toContain('run="b"');
  expect((await upload(pair("g"), `?run=${"x".repeat(200)}`)).body.field).toBe("run");
});

test("under overload every request gets a result or a 429, and the memory comes back", async () => {
  const limits = ["--set", "server.max_body_bytes=1000", "--set", "server.max_buffered_bytes=64KiB"];
  const { post, untilMetric } = await serve("--reward", fixture("moody.mjs:moody"), ...limits);
  const replies = await Promise.all(Array.from({ length: 40 }, () => post("/slime", { response: "slow" })));
  expect([...new Set(replies.map(({ status }) => status))].sort()).toEqual([200, 429]);
  await untilMetric("buffered_bytes 0");
});

test("stalled and vanished clients hold nobody up, and lose no group", async () => {
  const flags = ["--reward", "gsm8k", "--group-size", "2", "--keep", "all", "--set", "server.client_timeout=2s"];
  const { open, upload, follow, untilGroups, untilMetric, ack } = await serve(...flags);
  const stalled = Array.from({ length: 20 }, () => open("/v1/score", { ...JSON_BODY, "content-length": 60_000_000 }));
  for (const { body } of stalled) body.write("[");
  const endless = open("/v1/rollouts", { "content-type": NDJSON });
  endless.body.write("x".repeat(500_000));
  const vanishing = open("/v1/rollouts", { "content-type": NDJSON });
  vanishing.body.write(`${toLines(pair("sent"))}{"completion":"cut`);
  await untilGroups(1);
  vanishing.body.destroy();
  (await follow()).message.pause();

  const heavy = Array.from({ length: 100 }, (_, i) => pair(`g${i}`, { padding: "x".repeat(100_000) })).flat();
  expect((await upload(heavy)).body.accepted).toBe(200);
  const unread = open("/v1/score", JSON_BODY);
  unread.body.end(JSON.stringify(heavy));
  await ack((await untilGroups(101)).at(-1));
  expect([(await stalled[0].reply()).status, (await endless.reply()).status]).toEqual([408, 408]);
  await untilMetric("buffered_bytes 0");
  await untilMetric('rollouts_discarded_total{reason="rejected"} 0');
});

test("every route in the description answers", async () => {
  const { url } = await serve("--record", folder()());
  const { paths, components } = await (await fetch(`${url}/openapi.json`)).json();
  expect(Object.keys(paths)).toHaveLength(17);
  const referred = JSON.stringify({ paths, components }).match(/(?<=#\/components\/schemas\/)\w+/g);
  expect(new Set(referred)).toEqual(new Set(Object.keys(components.schemas)));
  expect(components.schemas.Row.required).toEqual(["id", "group", "reward", "correct", "scores"]);
  for (const [path, operations] of Object.entries(paths)) {
    const [method] = Object.keys(operations);
    const response = await fetch(url + path, { method, ...(method === "post" && { headers: JSON_BODY, body: "{}" }) });
    expect(response.status, path).toBe(method === "get" || /_(?:session|metrics)$/.test(path) ? 200 : 400);
    expect(operations[method].responses, path).toHaveProperty(`${response.status}`);
    await response.body.cancel();
  }
  const statuses = Object.keys(paths["/v1/rollouts"].post.responses).join(" ");
  expect(statuses).toBe("202 400 401 403 408 412 413 415 429 503 default");
});
