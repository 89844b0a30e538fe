import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "lmdb";
import { expect, onTestFinished, test } from "vitest";
import { folder, run } from "../../support/command.js";
import { loggingReward, PAIRS, testLasting } from "../../support/lasting.js";
import { pair, serve } from "../../support/server.js";

async function deploy(...flags) {
  const path = folder();
  return { path, start: () => startOn(path("state"), ...flags) };
}

async function startOn(state, ...flags) {
  const server = await serve("--state", state, ...flags);
  const stop = async (signal) => {
    server.job.child.kill(signal);
    expect(await server.job.exited).toBe(signal === "SIGTERM" ? 0 : null);
  };
  return { ...server, stop, neighbourOf: (group) => `${group}+` };
}

const bulky = (round) =>
  Array.from({ length: 20 }, (_, g) => pair(`${round}-${g}`, { prompt: "x".repeat(25_000) })).flat();

testLasting(deploy);

test("refuses a second server, a newer format, and what would regroup or reject open groups", async () => {
  const { path, start } = await deploy(...PAIRS);
  const refusal = async (...flags) => {
    const { status, err } = await run(["serve", "--port", "0", "--state", path("state"), ...flags]);
    expect(status).toBe(2);
    return err;
  };
  const first = await start();
  await first.upload(pair("a").slice(0, 1));
  expect(await refusal(...PAIRS)).toContain(`another server is using it (process ${first.job.child.pid})`);
  await first.stop("SIGKILL");
  expect(await refusal("--reward", "gsm8k", "--group-size", "3")).toContain(
    "begun with another estimator or group size",
  );
  expect(await refusal("--set", "rubrics.one=math", "--group-size", "2")).toContain('a rubric for "default"');
  expect(await refusal(...PAIRS, "--keep", "all")).toContain("other values of --map, --keep");
  expect(await refusal(...PAIRS, "-o", path("rows"))).toContain("only one of --state, --nats and -o");

  const second = await start();
  await second.upload(pair("a"));
  const finished = await second.untilGroups(1);
  await second.stop("SIGTERM");
  const third = await startOn(path("state"), "--reward", "math");
  expect(await third.groups()).toEqual(finished);
  await third.stop("SIGTERM");

  const manifest = JSON.parse(readFileSync(path("state/rollscore.json"), "utf8"));
  expect(manifest).toMatchObject({ format: 1, config_hash: expect.not.stringMatching(finished[0].config_hash) });
  writeFileSync(path("state/rollscore.json"), JSON.stringify({ ...manifest, format: 2 }));
  expect(await refusal("--reward", "math")).toContain("it has format 2, and this rollscore reads format 1");
});

test("open groups are scored again, whole, when a reward's code has changed", async () => {
  const path = folder();
  for (const [seat, value] of [1, 100].entries()) {
    writeFileSync(path("r.mjs"), `export default () => ${value};`);
    const server = await startOn(path("state"), "--reward", path("r.mjs"), "--group-size", "2");
    await server.upload([pair("g")[seat]]);
    if (seat === 0) await server.stop("SIGTERM");
    else {
      expect((await server.untilGroups(1))[0].rollouts).toMatchObject([{ reward: 100 }, { reward: 100 }]);
      expect(server.job.err).toContain("so they are scored again");
    }
  }
});

/** A folder as the first release wrote it. */
async function restored(name) {
  const { manifest, values } = JSON.parse(readFileSync(`test/storage/folder/${name}.json`, "utf8"));
  const path = folder({ "rollscore.json": JSON.stringify(manifest) });
  const database = open({ path: path(), encoding: "binary" });
  await Promise.all(values.map(([key, value]) => database.put(key, Buffer.from(value))));
  await database.close();
  return path();
}

test("a folder of format 1 opens whole with a partial row, a group that timed out and a configuration of its own", async () => {
  const rubric = { length: { use: "./r.mjs:length", weight: 10 }, seat: "./r.mjs:Seat" };
  const path = folder({
    "r.mjs": `export const length = (text) => text.length;
export class Seat { static scope = "group"; score(texts) { return texts.map((_, seat) => seat); } }`,
    "c.json": JSON.stringify({
      rubrics: { default: rubric },
      advantage: "rloo",
      group: { size: 2 },
      input: { map: { completion: "said" } },
      output: { keep: ["note"] },
    }),
  });
  const server = await startOn(await restored("format-1-drafts"), "--config", path("c.json"));
  await server.upload([{ id: "open-1", group: "open", said: "xxx" }]);
  await server.untilGroups(2);
  await server.upload([{ id: "late-1", group: "late", said: "x" }]);
  expect(await server.untilGroups(3)).toMatchObject([
    { closed_by: "timeout", rollouts: [{ id: "late-0", reward: 10 }] },
    { closed_by: "size", rollouts: [{ reward: 20, advantage: -11, note: "kept" }, { reward: 31 }] },
    { late: true, rollouts: [{ id: "late-1" }] },
  ]);
});

test("a folder of format 1 opens whole", async () => {
  const server = await startOn(await restored("format-1"), ...PAIRS);
  const { body } = await server.upload(["acknowledged", "waiting", "open"].flatMap((group) => pair(group)));
  expect(body).toEqual({ accepted: 1, duplicates: 5, rejected: [] });
  expect(await server.untilGroups(2)).toMatchObject(
    ["waiting", "open"].map((group, at) => ({
      group,
      cursor: expect.stringMatching(`-${at + 2}$`),
      rollouts: [{ reward: 0 }, { reward: 1 }],
    })),
  );
});

test("reclaims all that is acknowledged, though one group stays open", async () => {
  const { path, start } = await deploy(...PAIRS, "--keep", "all", "--set", "server.retry_window=100ms");
  const server = await start();
  const [pinned, closing] = pair("open");
  await server.upload([pinned]);
  const database = open({ path: path("state"), readOnly: true, encoding: "binary" });
  onTestFinished(() => database.close());
  const kinds = () => [...database.getKeys()].map(([kind]) => kind);
  for (let round = 0; round < 12; round++) {
    await server.upload(bulky(round));
    await server.ack((await server.untilGroups(20)).at(-1));
    await server.job.until(() => kinds().filter((kind) => kind === "entry" || kind === "groups").length === 1);
  }
  expect(statSync(path("state/data.mdb")).size).toBeLessThan(8e6);
  await server.upload([closing]);
  await server.ack((await server.untilGroups(1))[0]);
  await server.job.until(() => `${kinds()}` === "run");
  expect((await server.upload([pinned])).body).toMatchObject({ accepted: 1 });
});

test("sets aside a rollout that keeps killing the server, and no other", async () => {
  const { flags, path } = loggingReward("sync");
  const { start } = await deploy(...flags, "--rejects", path("aside.jsonl"));
  const completions = ["a", "bb", "ccc", "kill", "d", "ee"];
  let server = await start();
  await server.upload(completions.map((completion, id) => ({ id, group: id >> 1, completion }))).catch(() => {});
  for (let deaths = 0; deaths < 5; deaths++) {
    await server?.job.exited;
    server = await start().catch(() => undefined);
  }
  const groups = (await server.untilGroups(3)).toSorted((a, b) => a.group - b.group);
  expect(groups.flatMap(({ rollouts }) => rollouts.map(({ reward }) => reward))).toEqual([1, 2, 3, null, 1, 2]);
  expect(groups[1].rollouts[1].scores.sync).toMatchObject({
    code: "crashed",
    message: expect.stringContaining("set aside"),
  });
  await server.job.until(() => readFileSync(path("aside.jsonl"), "utf8").includes("kill"));
});

test("what was refused for lack of room is not let in after a crash", async () => {
  const { start } = await deploy(...PAIRS, "--set", "group.max_open=1");
  const first = await start();
  const [a, b] = [pair("a"), pair("b")];
  await first.upload([a[0]]);
  expect((await first.upload([b[0]])).status).toBe(429);
  await first.stop("SIGKILL");
  const second = await start();
  expect((await second.upload([a[1], ...b])).body).toMatchObject({ accepted: 3, duplicates: 0 });
});

const mount = (path) => spawnSync("mount", ["-t", "tmpfs", "-o", "size=12m", "tmpfs", path]).status === 0;

test("a full disk refuses new input, keeps the old, and takes input again once there is room", async ({ skip }) => {
  const path = folder();
  skip(!mount(path()) && !process.env.CI, "it needs the right to mount a small disk");
  onTestFinished(() => void spawnSync("umount", ["--lazy", path()]));
  const first = await startOn(path("state"), ...PAIRS);
  const halves = (round, seat) => bulky(round).filter((_, index) => index % 2 === seat);
  let stored = 0;
  let reply = await first.upload(halves(stored, 0));
  while (reply.status === 202) reply = await first.upload(halves(++stored, 0));
  expect([reply.status, reply.body.error]).toEqual([503, expect.stringContaining("its disk is nearly full")]);
  expect(stored).toBeGreaterThan(10);
  await first.stop("SIGKILL");

  // Another program now takes what was left, while a group is about to time out.
  expect(() => writeFileSync(path("other"), Buffer.alloc(2 ** 24))).toThrow("ENOSPC");
  const second = await startOn(path("state"), ...PAIRS, "--set", "group.timeout=300ms");
  await second.job.until(
    () => second.job.err.includes("the state cannot be written") || second.job.child.exitCode !== null,
  );
  rmSync(path("other"));
  const groups = await second.untilGroups(20 * stored);
  expect(groups).toHaveLength(20 * stored);
  await second.ack(groups.at(-1));
  await second.job.until(async () => (await second.upload(bulky("new"))).status === 202);
});
