import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { tableFromIPC, tableFromJSON, tableToIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { fixture, folder } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";
import { ARROW, NDJSON, pair, serve } from "../support/server.js";

const PAIRS = ["--reward", "gsm8k", "--group-size", "2"];
const names = (groups) => groups.map(({ group }) => group);

test("each rollout is accepted, a duplicate or rejected, in every format", async () => {
  const { post, upload, untilGroups, untilMetric } = await serve(...PAIRS);
  const [first, second] = pair("a");
  const lines = `${toLines([first, first])}\n{"oops"\n${toLines([{ ...first, completion: "other" }])}`;
  expect(await post("/v1/rollouts", lines, NDJSON)).toMatchObject({
    status: 202,
    body: {
      accepted: 1,
      duplicates: 1,
      rejected: [
        { line: 4, reason: expect.stringMatching(/not valid JSON/) },
        { line: 5, reason: expect.stringMatching(/other content.*step/) },
      ],
    },
  });
  const reordered = Object.fromEntries(Object.entries(first).reverse());
  expect((await post("/v1/rollouts", { rollouts: [reordered, second] })).body).toMatchObject({
    accepted: 1,
    duplicates: 1,
  });
  expect((await post("/v1/rollouts", tableToIPC(tableFromJSON([first, ...pair("b")])), ARROW)).body.accepted).toBe(2);
  expect((await post("/v1/rollouts", { ...first, step: 2 })).body.accepted).toBe(1);
  expect((await post("/v1/rollouts", { ...first, completion: "other" })).body.rejected).toHaveLength(1);
  expect((await post("/v1/rollouts", { rolouts: [first] })).status).toBe(400);

  const nameless = { group: "c", completion: "#### 1", reference: 1 };
  for (const _ of [1, 2]) expect((await upload([nameless])).body.accepted).toBe(1);
  const whole = { id: "d", completions: ["#### 1", "#### 2", "#### 3"], reference: 1 };
  expect((await upload([whole, whole])).body).toMatchObject({ accepted: 3, duplicates: 3 });
  const groups = await untilGroups(4);
  expect(groups.map(({ rollouts }) => new Set(rollouts.map(({ id }) => id)).size).sort()).toEqual([2, 2, 2, 3]);
  await untilMetric('rollouts_discarded_total{reason="duplicate"} 6');
  await untilMetric('rollouts_received_total{run="default",task="default",finish_reason="none"} 10');
});

test("overlapping retries from many clients give each group once", async () => {
  const { upload, untilGroups } = await serve(...PAIRS);
  const rollouts = Array.from({ length: 1500 }, (_, i) => pair(`g${i}`)).flat();
  const replies = await Promise.all(Array.from({ length: 30 }, (_, i) => upload(rollouts.slice(i * 99, i * 99 + 300))));
  expect(replies.reduce((sum, { body }) => sum + body.accepted, 0)).toBe(3000);
  const groups = await untilGroups(1500);
  expect(new Set(names(groups)).size).toBe(groups.length);
  for (const { group, rollouts: rows } of groups) {
    expect(rows.map(({ id, reward }) => `${id}:${reward}`).sort()).toEqual([`${group}-0:0`, `${group}-1:1`]);
  }
});

test("a retry is known until the window after its acknowledgement has passed", async () => {
  const { upload, untilGroups, ack, job } = await serve(...PAIRS, "--set", "server.retry_window=1s");
  await upload(pair("a"));
  await sleep(1100);
  expect((await upload(pair("a"))).body.duplicates).toBe(2);
  await ack((await untilGroups(1))[0]);
  expect((await upload(pair("a"))).body.duplicates).toBe(2);
  await job.until(async () => (await upload(pair("a"))).body.accepted === 2);
});

test("a marker that is sent again does not cut the next group short", async () => {
  const { upload, untilGroups } = await serve("--reward", "gsm8k");
  const marker = (size) => ({ type: "group_end", group: "a", size });
  for (const _ of [1, 2]) await upload([...pair("a"), marker(2)]);
  await upload([marker(2)]);
  await upload([...[2, 3, 4].map((id) => ({ ...pair("a")[0], id })), marker(3)]);
  // Groups go out as they are scored, so the later one may come first.
  expect((await untilGroups(2)).map(({ rollouts }) => rollouts.length).sort()).toEqual([2, 3]);
});

test("cursors resume and release, and belong to one run of one server", async () => {
  const { upload, untilGroups, groups, ack, post } = await serve(...PAIRS);
  await upload([...pair("a"), ...pair("b"), ...pair("c")]);
  await upload(pair("a"), "?run=other");
  const [a, b, c] = await untilGroups(3);
  const [other] = await untilGroups(1, "&run=other");
  expect(other).toMatchObject({ run: "other", group: "a" });
  expect([a.id, b.id, c.id]).not.toContain(other.id);

  expect(await groups(`&after=${a.cursor}`)).toEqual([b, c]);
  expect((await ack(other)).status).toBe(409);
  expect((await ack({ cursor: a.cursor.replace(/1$/, "9") })).status).toBe(409);
  expect((await post("/v1/groups/ack", {})).body.field).toBe("cursor");
  expect([(await ack(b)).body, (await ack(a)).body]).toEqual([{ released: 2 }, { released: 0 }]);
  expect(await groups()).toEqual([c]);

  const restarted = await serve(...PAIRS);
  await restarted.upload(pair("z"));
  await restarted.untilGroups(1);
  expect((await restarted.ack(a)).status).toBe(409);
  expect(await restarted.groups()).toHaveLength(1);
});

test("replies name the run's store, and an upload meant for another store is refused whole", async () => {
  const { post, upload, untilGroups, url } = await serve(...PAIRS);
  const storeOf = ({ headers }) => headers.get("rollscore-store");
  const uploadTo = (store) => post("/v1/rollouts", toLines(pair("b")), NDJSON, { "rollscore-store": store });
  const store = storeOf(await upload(pair("a")));
  expect((await untilGroups(1))[0].cursor).toBe(`${store}-1`);
  expect(storeOf(await fetch(`${url}/v1/groups?follow=false`))).toBe(store);

  const refused = await uploadTo(storeOf(await upload(pair("a"), "?run=other")));
  expect([refused.status, storeOf(refused)]).toEqual([412, store]);
  expect((await uploadTo(store)).body).toMatchObject({ accepted: 2, duplicates: 0 });
});

test("a long upload's groups reach a follower while both stay open, as lines, events or Arrow", async () => {
  const { open, follow, job, url } = await serve(...PAIRS, "--max-line-bytes", "1000");
  const lines = await follow();
  const { body, reply } = open("/v1/rollouts", { "content-type": NDJSON });
  const text = toLines([...pair("a"), ...pair("é")]);
  const cut = Buffer.from(text).lastIndexOf(0xa9);
  body.write(Buffer.from(text).subarray(0, cut));
  await job.until(() => lines.groups().length === 1);
  body.write(Buffer.from(text).subarray(cut));
  await job.until(() => lines.groups().length === 2);

  const events = await follow("", { accept: "text/event-stream", "last-event-id": lines.groups()[0].cursor });
  await lines.ended;
  await job.until(() => events.text.endsWith("\n\n"));
  expect(events.text).toBe(`id: ${lines.groups()[1].cursor}\ndata: ${lines.text.split("\n")[1]}\n\n`);

  for (const piece of ["x".repeat(800), "x".repeat(800), `\n${toLines(pair("c")).trim()}`]) {
    body.write(piece);
    await sleep(10);
  }
  body.end();
  expect((await reply()).body).toMatchObject({ accepted: 6, rejected: [{ line: 5 }] });
  await job.until(() => events.text.includes('"group":"c"'));
  const arrow = await fetch(`${url}/v1/groups?follow=false`, { headers: { accept: ARROW } });
  const rows = tableFromIPC(new Uint8Array(await arrow.arrayBuffer())).toArray();
  expect(names(rows)).toEqual(["a", "a", "é", "é", "c", "c"]);
  expect(rows[0].cursor).toBe(lines.groups()[0].cursor);
});

test("unacknowledged groups push back on their own run, and stop its clock", async () => {
  const limits = ["--set", "server.max_unacknowledged=1", "--set", "group.timeout=1s"];
  const { upload, untilGroups, ack, post, open, groups } = await serve(...PAIRS, ...limits);
  const stream = open("/v1/rollouts", { "content-type": NDJSON });
  stream.body.write(toLines([pair("slow")[0], ...pair("a")]));
  const [first] = await untilGroups(1);
  stream.body.write(toLines([pair("slow")[1]]));
  const refused = await upload(pair("b"));
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
  expect((await upload(pair("b"), "?run=other")).status).toBe(202);
  expect((await post("/v1/score", pair("b"))).status).toBe(200);

  await sleep(1500);
  expect(await groups()).toHaveLength(1);
  await ack(first);
  expect(await untilGroups(1)).toMatchObject([{ group: "slow", closed_by: "size" }]);
  stream.body.end();
  expect((await stream.reply()).body.accepted).toBe(4);
});

test("a long upload is still pushed back after its idle run was forgotten", async () => {
  const limits = ["max_runs=1", "retry_window=50ms", "max_unacknowledged=1"].flatMap((set) => [
    "--set",
    `server.${set}`,
  ]);
  const { open, post, groups, untilGroups, ack, job, metrics } = await serve(...PAIRS, ...limits);
  const stream = open("/v1/rollouts", { "content-type": NDJSON });
  stream.body.flushHeaders();
  await job.until(async () => (await metrics()).includes('groups_unacknowledged{run="default"}'));
  await job.until(async () => (await post("/v1/score?run=other", [])).status === 200);
  await sleep(100);

  stream.body.write(toLines(pair("a")));
  const [first] = await untilGroups(1);
  stream.body.end(toLines(pair("b")));
  await sleep(200);
  expect(names(await groups())).toEqual(["a"]);
  await ack(first);
  expect(names(await untilGroups(1))).toEqual(["b"]);
});

test("a group times out, and its straggler comes out late", async () => {
  const { upload, untilGroups } = await serve(...PAIRS, "--set", "group.timeout=100ms");
  await upload([pair("a")[0]]);
  await untilGroups(1);
  await upload([pair("a")[1]]);
  expect(await untilGroups(2)).toMatchObject([{ closed_by: "timeout" }, { late: true }]);
});

test("past the limit on open groups a request is refused whole, and open groups can still fill", async () => {
  const { upload, untilGroups } = await serve(...PAIRS, "--set", "group.max_open=2");
  const firsts = (...groups) => groups.map((group) => pair(group)[0]);
  expect((await upload(firsts("a", "b", "c"))).status).toBe(429);
  expect((await upload([...pair("x"), ...pair("y"), ...pair("z"), ...firsts("a", "b")])).body.accepted).toBe(8);
  expect((await upload(firsts("c"))).body.error).toMatch(/group.max_open/);
  const mixed = await upload([...firsts("c"), pair("a")[1], { type: "group_end", group: "c" }, ...firsts("d")]);
  expect(mixed.body).toMatchObject({ accepted: 2, rejected: [{ line: 1 }, { line: 3 }] });
  expect(names(await untilGroups(4)).sort()).toEqual(["a", "x", "y", "z"]);
});

test("SIGTERM answers what is in flight, refuses the rest, and hands open groups to the consumer", async () => {
  const { job, post, upload, follow, open, ack, url, untilMetric } = await serve(
    "--reward",
    fixture("moody.mjs:moody"),
  );
  const consumer = await follow();
  const stream = open("/v1/rollouts", { "content-type": NDJSON });
  stream.body.write(`${toLines([{ group: "open", completion: "1" }])}{"half`);
  await untilMetric("groups_open 1");
  await untilMetric("calls_queued 0");
  const slow = post("/v1/score", [{ completion: "slow" }]);
  await untilMetric("calls_queued 1");

  const arriving = open("/slime", { "content-type": "application/json" });
  arriving.body.write('{"response":');
  await sleep(100);

  job.child.kill("SIGTERM");
  expect(await stream.reply()).toMatchObject({ status: 503, body: { accepted: 1, lines: 1 } });
  expect([(await upload(pair("a"))).status, (await fetch(`${url}/readyz`)).status]).toEqual([503, 503]);
  arriving.body.end('"2"}');
  expect((await arriving.reply()).body).toBe(2);
  expect((await slow).body.results[0].reward).toBe(1);
  await consumer.ended;
  expect(consumer.groups()).toMatchObject([{ group: "open", closed_by: "shutdown" }]);
  expect((await ack(consumer.groups()[0])).body).toEqual({ released: 1 });
  expect(await job.exited).toBe(0);
  expect(job.err).not.toMatch(/warning/);
});

test("groups that nobody took are reported on shutdown", async () => {
  const { job, upload } = await serve(...PAIRS);
  await upload([...pair("a"), pair("b")[0]]);
  job.child.kill("SIGTERM");
  expect(await job.exited).toBe(0);
  expect(job.err).toMatch(/no consumer took the last 2 of its groups/);
});

test("-o appends every run's groups, and acknowledges them", async () => {
  const path = folder({ "out.jsonl": '{"half' })("out.jsonl");
  const { job, upload, groups, url } = await serve(...PAIRS, "-o", path, "--set", "server.max_unacknowledged=1");
  for (const name of "abc") expect((await upload(pair(name))).status).toBe(202);
  await upload([pair("d")[0]], "?run=other");
  expect([await groups(), (await fetch(`${url}/v1/groups`)).status]).toEqual([[], 409]);
  job.child.kill("SIGTERM");
  expect(await job.exited).toBe(0);
  const rows = parseLines(readFileSync(path, "utf8").replace('{"half\n', ""));
  expect(names(rows).sort().join("")).toBe("aabbccd");
  expect(rows.at(-1)).toMatchObject({ run: "other", closed_by: "shutdown" });
});

test("when standard input closes, a body that never ends does not cost the open groups", async () => {
  const path = folder()("out.jsonl");
  const { job, upload, open, metrics } = await serve(...PAIRS, "-o", path, "--stop-with-stdin");
  open("/v1/score", { "content-type": "application/json" }).body.write("[");
  await job.until(async () => !(await metrics()).includes("rollscore_buffered_bytes 0\n"));
  await upload([pair("open")[0]]);
  job.child.stdin.end();
  await job.until(() => readFileSync(path, "utf8").endsWith("\n") || job.child.exitCode !== null);
  expect(parseLines(readFileSync(path, "utf8"))).toMatchObject([{ group: "open", closed_by: "shutdown" }]);
});

test("an output that cannot be written stops the server", async () => {
  const { job, upload } = await serve(...PAIRS, "-o", "/dev/full");
  await upload(pair("a")).catch(() => {});
  expect(await job.exited).toBe(1);
  expect(job.err).toMatch(/cannot write to \/dev\/full/);
});
