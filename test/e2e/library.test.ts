import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { finalize, firstValueFrom, from, lastValueFrom, Subject, switchMap, toArray } from "rxjs";
import { expect, test } from "vitest";
import { ConfigError, openPipeline, scoreRollouts } from "../../src/index.js";
import { byId, fixture, folder, start } from "../support/command.js";
import { toLines } from "../support/data.js";

const config = { rubrics: { default: "gsm8k" }, group: { size: 2 }, scoring: { workers: 1 } };
const rollout = (group, answer = 1) => ({ group, completion: `#### ${answer}`, reference: 1 });
const all = (groups) => lastValueFrom(from(groups).pipe(toArray()));

test("the operators turn an Observable into groups while it is still open", async () => {
  const { admit, score, collect, finish, close } = await openPipeline(config);
  const rollouts = new Subject();
  const first = firstValueFrom(admit(rollouts).pipe(score(), collect(), finish(), finalize(close)));
  rollouts.next(rollout("g", 1));
  rollouts.next(rollout("g", 2));
  expect(await first).toMatchObject({ group: "g", mean: 0.5, rollouts: [{ reward: 1 }, { reward: 0 }] });
});

test.each(["a loop", "operators made beforehand"])("in %s, a live source's groups overtake a slow one", async (way) => {
  const gate = folder()("gate");
  const gated = { rubrics: { default: fixture("moody.mjs:gated") }, group: { size: 1 }, scoring: { workers: 2 } };
  async function* rollouts() {
    yield { group: "slow", completion: "", reference: gate };
    yield { group: "quick", completion: "" };
  }
  const piped = async () => {
    const { admit, score, collect, finish, close } = await openPipeline(gated);
    const operators = [score(), collect(), finish(), finalize(close)];
    return admit(rollouts()).pipe(...operators);
  };
  const seen = [];
  await (way === "a loop" ? from(scoreRollouts(rollouts(), gated)) : await piped()).forEach(({ group, mean }) => {
    seen.push(`${group} ${mean}`);
    writeFileSync(gate, "");
  });
  expect(seen).toEqual(["quick 1", "slow 1"]);
});

test("admit may be given its source after the other operators have been subscribed to", async () => {
  const { admit, score, collect, finish, close } = await openPipeline(config);
  const later = from(sleep(10, [rollout("g", 1), rollout("g", 2)]));
  const groups = await all(later.pipe(switchMap(admit), score(), collect(), finish(), finalize(close)));
  expect(groups).toMatchObject([{ group: "g", mean: 0.5 }]);
});

test("a time-out's signal that nothing else holds still stops the input", async () => {
  setFlagsFromString("--expose-gc");
  const { admit, score, collect, finish, close } = await openPipeline(config, { signal: AbortSignal.timeout(1500) });
  const collecting = setInterval(runInNewContext("() => gc()"), 100);
  const groups = admit(new Subject()).pipe(score(), collect(), finish(), finalize(close));
  expect(await all(groups).finally(() => clearInterval(collecting))).toEqual([]);
});

test("a hot Observable loses nothing while the pool starts", async () => {
  const rollouts = new Subject();
  const groups = scoreRollouts(rollouts, config);
  rollouts.next(rollout("g"));
  rollouts.complete();
  expect(await all(groups)).toHaveLength(1);
});

test("a slow loop slows an endless source, and leaving it stops the source", async () => {
  let made = 0;
  let stopped = false;
  async function* endless() {
    try {
      for (;;) yield rollout(made++ >> 1);
    } finally {
      stopped = true;
    }
  }
  for await (const _ of scoreRollouts(endless(), config)) {
    const madeInASecond = async (before = made) => sleep(1000).then(() => made - before);
    await expect.poll(madeInASecond, { timeout: 30_000 }).toBe(0);
    break;
  }
  await expect.poll(() => stopped).toBe(true);
});

test("a source that fails, or a rejection that nobody hears, ends the run after what came before", async () => {
  async function* failing() {
    yield rollout("g");
    throw new Error("generator died");
  }
  for (const [source, message] of [
    [failing(), "generator died"],
    [[rollout("g"), {}], "record 2 was rejected"],
  ]) {
    const groups = scoreRollouts(source, config);
    expect((await groups.next()).value.group).toBe("g");
    await expect(groups.next()).rejects.toThrow(message);
  }
  const rejected = [];
  expect(
    await all(scoreRollouts([{}, rollout("g")], config, { onRejected: ({ line }) => rejected.push(line) })),
  ).toHaveLength(1);
  expect(rejected).toEqual([1]);
  await expect(all(scoreRollouts([], { rubrics: { default: "nope" } }))).rejects.toThrow(ConfigError);
});

test("aborting gives a row for every rollout that the source gave", async () => {
  const stop = new AbortController();
  let made = 0;
  async function* endless() {
    for (;;) yield rollout(made++ >> 1);
  }
  let rows = 0;
  for await (const group of scoreRollouts(endless(), config, { signal: stop.signal })) {
    rows += group.rollouts.length;
    stop.abort();
  }
  expect(rows).toBe(made);
});

test("NaN is not taken for null", async () => {
  const rubrics = { default: { use: "field", options: { path: "r" } } };
  const [group] = await all(scoreRollouts([{ completion: "x", r: Number.NaN }], { rubrics }));
  expect(group.rollouts[0].scores.field.code).toBe("bad_result");
});

test("the example program runs and ends by itself", async () => {
  const job = start([], { entry: "examples/library.mjs" });
  expect([await job.exited, job.out]).toEqual([0, expect.stringContaining("q1 0.5")]);
});

test("any interleaving, chunking and worker count gives the same rows, one for each rollout", async () => {
  const input = Array.from({ length: 600 }, (_, i) => ({
    id: `r${i}`,
    group: `é${i % 97}`,
    completion: "x",
    r: i % 11 ? Math.sin(i) : null,
  }));
  const rowsOf = async (rollouts, chunks, workers) => {
    const job = start([
      "score",
      "--reward",
      "field",
      "--option",
      "path=r",
      "--group-size",
      "7",
      "--workers",
      `${workers}`,
    ]);
    const bytes = Buffer.from(toLines(rollouts));
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const chunk = bytes.subarray(at, at + chunks[turn % chunks.length]);
      at += chunk.length;
      await new Promise((written) => job.child.stdin.write(chunk, written));
      if (turn % 8 === 0) await sleep(1);
    }
    job.child.stdin.end();
    expect(await job.exited).toBe(0);
    const rows = job.rows();
    expect(rows).toHaveLength(rollouts.length);
    for (const group of new Set(rollouts.map((r) => r.group))) {
      const ids = (records) => records.filter((r) => r.group === group).map((r) => r.id);
      expect(ids(rows)).toEqual(ids(rollouts));
    }
    return byId(rows);
  };
  const expected = await rowsOf(input, [1e6], 1);
  const shuffled = fc.shuffledSubarray(input, { minLength: input.length });
  const chunks = fc.array(fc.integer({ min: 20, max: 3000 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(shuffled, chunks, fc.integer({ min: 1, max: 4 }), async (...args) => {
      expect(await rowsOf(...args)).toEqual(expected);
    }),
    { numRuns: 10, endOnFailure: true },
  );
});
