import { Subject } from "rxjs";
import { expect, test } from "vitest";
import { resolveSettings } from "../../src/config/settings.js";
import { NO_SIZE } from "../../src/model/assignment.js";
import { Collector, collect } from "../../src/pipeline/collect.js";
import { Credits } from "../../src/pipeline/credits.js";
import { Capacity } from "../../src/runs/capacity.js";
import { folder } from "../support/command.js";
import { toLines } from "../support/data.js";
import { assigned, member as scoredMember, scores, tick } from "../support/events.js";
import { NDJSON, serve } from "../support/server.js";

const TRIPLES = ["--reward", "gsm8k", "--group-size", "3"];
const member = (group, seat, more = {}) => ({
  id: `${seat}`,
  group,
  completion: `#### ${seat}`,
  reference: 1,
  ...more,
});
const brief = (groups) => groups.map((g) => `${g.group} ${g.rollouts.length} ${g.late ? "late" : g.closed_by}`).sort();
const STORAGES = [
  ["in memory", () => []],
  ["with --state", () => ["--state", folder()("state")]],
];

test.each(STORAGES)("%s, open groups fill past group.max_bytes while new ones wait", async (_, storage) => {
  const { upload, untilGroups, untilMetric } = await serve(...TRIPLES, ...storage(), "--set", "group.max_bytes=100");
  await upload([member("a", 0), member("b", 0), { group: "scored", completions: ["1"], reference: 1 }]);
  await untilGroups(1);
  await untilMetric("calls_queued 0");
  expect((await upload([member("c", 0)])).body.error).toMatch(/group.max_bytes/);
  // So long that the awaited members are in a later batch than the first refusal.
  const openers = Array.from({ length: 300 }, (_, at) => member(`new${at}`, 0, { padding: "x".repeat(10_000) }));
  const { body } = await upload([...openers, member("a", 1), member("b", 1)]);
  expect([body.accepted, body.rejected.length, body.rejected[0].code]).toEqual([2, 300, "no_room"]);
  expect((await upload([member("a", 2), member("b", 2)])).body.accepted).toBe(2);
  expect(brief(await untilGroups(3))).toEqual(["a 3 size", "b 3 size", "scored 1 size"]);
  expect((await upload([member("c", 0)])).body.accepted).toBe(1);
});

test.each(STORAGES)("%s, abandoned groups make room, and their stragglers need none", async (_, storage) => {
  const limits = ["--set", "group.max_open=1", "--set", "group.timeout=300ms"];
  const { upload, untilGroups } = await serve(...TRIPLES, ...storage(), ...limits);
  for (const [at, group] of ["a", "b"].entries()) {
    await upload([member(group, 0)]);
    await untilGroups(at + 1);
  }
  const { body } = await upload([member("c", 0), member("a", 1), member("b", 1), member("c", 1), member("c", 2)]);
  expect(body).toMatchObject({ accepted: 5, rejected: [] });
  expect(brief(await untilGroups(5))).toEqual(["a 1 late", "a 1 timeout", "b 1 late", "b 1 timeout", "c 3 size"]);
});

test("past the ceiling the oldest group fills, and one that is refused does not time out", () => {
  const settings = resolveSettings({ group: { size: 3, max_bytes: 1 } });
  const [events, closed] = [new Subject(), []];
  const limits = { size: 3, timeoutMs: 100, lateWindowMs: 1000, maxOpen: 9, maxBytes: 1, guarded: true };
  const open = new Collector({ ...limits, credits: new Credits(1), ordered: false });
  events.pipe(collect(open)).subscribe((groups) => closed.push(...groups.map(({ key }) => key)));
  for (const key of ["oldest", "refused", "abandoned"]) {
    const batch = assigned([key, 1]);
    const scored = { ...scores(batch, 0), rollouts: [scoredMember(1, { tail: " ".repeat(30 * 2 ** 20) })] };
    for (const event of [batch, scored]) events.next(event);
  }
  const fits = (key) =>
    new Capacity(open, { settings, formsGroups: true }).take({ key, count: 1, size: NO_SIZE }, false);
  events.next(tick(90));
  expect([fits("refused"), fits("oldest")]).toEqual([false, true]);
  events.next(tick(150));
  expect([closed, fits("refused")]).toEqual([["oldest", "abandoned"], true]);
});

test("a long upload loses a group whole, and not the next of its name", async () => {
  const { open, upload, untilGroups } = await serve(...TRIPLES, "--set", "group.max_open=1");
  await upload([member("a", 0)]);
  const stream = open("/v1/rollouts", { "content-type": NDJSON });
  const whole = (group) => ({ group, completions: ["1"], reference: 1 });
  stream.body.write(toLines([member("a", 1), member("b", 0), member("a", 2)]));
  await untilGroups(1);
  stream.body.write(toLines([member("b", 1), member("b", 2), whole("between")]));
  await untilGroups(2);
  stream.body.end(toLines([3, 4, 5].map((seat) => member("b", seat))));
  expect((await stream.reply()).body.rejected.map(({ line }) => line)).toEqual([2, 4, 5]);
  expect(brief(await untilGroups(3))).toEqual(["a 3 size", "b 3 size", "between 1 size"]);
});

test.each(STORAGES)("%s, another sampling of the same ids is no retry", async (_, storage) => {
  const { upload, untilGroups } = await serve(...TRIPLES, ...storage(), "--keep", "all");
  const sampling = (rollscore_sampling) => [0, 1, 2].map((seat) => member("a", seat, { rollscore_sampling }));
  const counts = [];
  for (const name of [undefined, "first", "second", "first"]) counts.push((await upload(sampling(name))).body.accepted);
  expect(counts).toEqual([3, 3, 3, 0]);
  const groups = await untilGroups(3);
  expect(new Set(groups.map(({ id }) => id)).size).toBe(3);
  expect(groups[2].rollouts).toEqual(groups[0].rollouts);
});
