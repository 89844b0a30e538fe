// What --state and --nats both promise.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { expect, test } from "vitest";
import { folder } from "./command.js";
import { ARROW, pair } from "./server.js";

export const PAIRS = ["--reward", "gsm8k", "--group-size", "2"];
const rewards = (groups) =>
  Object.fromEntries(groups.map(({ group, rollouts }) => [group, rollouts.map(({ reward }) => reward)]));

/** A reward that logs its calls, waits for a file if told to, and kills rollscore if told to. */
export function loggingReward(kind) {
  const path = folder({
    "reward.mjs": `import { appendFileSync, existsSync } from "node:fs";
export function sync(completion, _reference, { id }) {
  appendFileSync(new URL("calls", import.meta.url), id + "\\n");
  if (completion === "kill") process.kill(process.pid, "SIGKILL");
  return completion.length;
}
export async function hosted(completion, reference, rollout) {
  while (completion === "wait" && !existsSync(new URL("go", import.meta.url))) await new Promise((done) => setTimeout(done, 10));
  return sync(completion, reference, rollout);
}`,
  });
  return {
    flags: ["--reward", path(`reward.mjs:${kind}`), "--group-size", "2"],
    calls: () => (existsSync(path("calls")) ? readFileSync(path("calls"), "utf8").trim().split("\n").sort() : []),
    go: () => writeFileSync(path("go"), ""),
    path,
  };
}

/**
 * `deploy(...flags)` gives `start()`, which starts all of rollscore's processes and gives the server, with `stop(signal)`
 * to end them, and `neighbourOf(group)` for a group that shares its journal.
 */
export function testLasting(deploy) {
  test.each(["SIGKILL", "SIGTERM"])(
    "after %s, open groups go on, and groups and cursors are the same",
    async (signal) => {
      const { start } = await deploy(...PAIRS);
      const first = await start();
      const [[a0, a1], [b0, b1]] = [pair("a"), pair("b")];
      await first.upload([...pair("acknowledged"), a0]);
      const [acknowledged] = await first.untilGroups(1);
      await first.ack(acknowledged);
      await first.upload(pair("waiting"));
      const waiting = await first.untilGroups(1);
      await first.upload([b0], "?run=other.%2A%20%3E");
      await first.stop(signal);

      const second = await start();
      expect(await second.groups()).toEqual(waiting);
      expect((await second.ack(acknowledged)).body).toEqual({ released: 0 });
      await second.upload([...pair("acknowledged"), ...pair("waiting"), a0, a1]);
      await second.upload([b1], "?run=other.%2A%20%3E");
      expect(rewards(await second.untilGroups(1, "&run=other.%2A%20%3E"))).toEqual({ b: [0, 1] });
      expect((await second.untilGroups(2)).map(({ group }) => group)).toEqual(["waiting", "a"]);
      expect(rewards(await second.groups(`&after=${waiting[0].cursor}`))).toEqual({ a: [0, 1] });
      expect((await second.ack(waiting[0], "?run=another")).status).toBe(409);
    },
  );

  test("markers, recurring keys, rollouts without ids and Arrow all resume", async () => {
    const { start } = await deploy("--reward", "gsm8k");
    const rollout = (group, answer, more = {}) => ({ group, completion: `#### ${answer}`, reference: 1, ...more });
    const sized = (answer) => rollout("again", answer, { group_size: 2 });
    const marker = (group) => ({ type: "group_end", group, size: 2 });
    const first = await start();
    await first.upload([
      marker("ahead"),
      rollout("short", 0),
      marker("short"),
      sized(0),
      sized(0),
      marker("again"),
      sized(1),
    ]);
    const table = tableFromArrays({ group: ["arrow"], completion: ["#### 1"], reference: ["1"] });
    expect((await first.post("/v1/rollouts", tableToIPC(table), ARROW)).body).toMatchObject({ accepted: 1 });
    await first.ack((await first.untilGroups(1))[0]);
    await first.stop("SIGKILL");

    const second = await start();
    await second.upload([
      rollout("ahead", 1),
      rollout("ahead", 0),
      rollout("short", 1),
      sized(1),
      rollout("arrow", 0),
      marker("arrow"),
    ]);
    const groups = await second.untilGroups(4);
    expect(rewards(groups)).toEqual({ ahead: [1, 0], short: [0, 1], again: [1, 1], arrow: [1, 0] });
    expect(new Set(groups.flatMap(({ rollouts }) => rollouts.map(({ id }) => id))).size).toBe(8);
  });

  test("trajectories go on after a restart, also where the next group of their name has begun", async () => {
    const { start } = await deploy(...PAIRS);
    const row = (trajectory, turn, answer) => ({
      ...{ id: `${trajectory}${turn}`, group: "g", trajectory, turn, last: answer !== undefined },
      ...{ completion: `#### ${answer}`, reference: 1 },
    });
    const first = await start();
    await first.upload([row("a", 1, 1), row("b", 0), row("c", 0, 0), row("d", 0)]);
    await first.stop("SIGKILL");
    const second = await start();
    await second.upload([row("d", 1, 1), row("b", 1, 0), row("a", 0)]);
    const told = ({ rollouts }) => rollouts.map(({ id, reward }) => `${id}=${reward}`).join(" ");
    expect((await second.untilGroups(2)).map(told).sort()).toEqual(["a1=1 b0=0 b1=0 a0=1", "c0=0 d0=1 d1=1"]);
  });

  test("time-outs and stray markers take effect after a restart where they did before it", async () => {
    const { flags, go } = loggingReward("hosted");
    const { start } = await deploy(...flags.slice(0, 2), "--set", "group.timeout=1s");
    const rollout = (group, id, more = {}) => ({ id, group, completion: "a", ...more });
    const marker = (group, size) => ({ type: "group_end", group, size });
    const first = await start();
    await first.upload([
      ...["a", "b"].map((id) => rollout("recurs", id)),
      ...["a", "b", "c"].map((id) => rollout("slow", id, { group_size: 2, completion: id === "a" ? "wait" : "a" })),
      rollout("unfinished", "a", { group_size: 3, completion: "wait" }),
      ...[rollout("trailed", "a"), marker("trailed", 1)],
    ]);
    await first.untilGroups(3);
    await first.job.until(async () => {
      await first.upload([rollout(first.neighbourOf("unfinished"), "probe")]);
      return (await first.groups()).length === 4;
    });
    await first.upload([rollout("unfinished", "b")]);
    await first.ack((await first.untilGroups(5)).at(-1));
    await first.upload([marker("recurs", 2), rollout("recurs", "c")]);
    await first.stop("SIGKILL");

    go();
    const second = await start();
    const trailed = [marker("trailed", 1), rollout("trailed", "b"), rollout("trailed", "c"), marker("trailed", 2)];
    await second.upload([rollout("recurs", "d"), marker("recurs", 2), ...trailed, rollout("unfinished", "c")]);
    const told = ({ group, rollouts, closed_by, late }) =>
      `${group} ${rollouts.map(({ id }) => id)} ${late ? "late" : closed_by}`;
    expect((await second.untilGroups(5)).map(told).sort()).toEqual([
      "recurs c,d marker",
      "slow a,b size",
      "trailed b,c marker",
      "unfinished a timeout",
      "unfinished c late",
    ]);
  });

  test("an id that was accepted anew after its window is not a retry after a restart", async () => {
    const { start } = await deploy(...PAIRS, "--set", "server.retry_window=100ms");
    const first = await start();
    const [again, closing] = pair("g");
    await first.upload([pair(first.neighbourOf("g"))[0], again, closing]);
    await first.ack((await first.untilGroups(1))[0]);
    await new Promise((later) => setTimeout(later, 2500));
    await first.upload([again]);
    await first.stop("SIGTERM");
    const second = await start();
    await second.upload([closing]);
    expect(rewards(await second.untilGroups(1))).toEqual({ g: [0, 1] });
  });

  test.each(["sync", "hosted"])("a %s reward's stored scores are not paid for twice", async (kind) => {
    const { flags, calls, go } = loggingReward(kind);
    const { start } = await deploy(...flags);
    const rollout = (id, completion) => ({ id, group: "a", completion });
    const first = await start();
    await first.upload([rollout("paid", "é"), ...(kind === "hosted" ? [rollout("unpaid", "wait")] : [])]);
    await first.job.until(() => calls().length === 1);
    // Its note holds every score that came before it.
    await first.upload(["flush", "flushed"].map((id) => ({ ...rollout(id, ""), group: first.neighbourOf("a") })));
    await first.ack((await first.untilGroups(1))[0]);
    await first.stop("SIGKILL");

    go();
    const second = await start();
    await second.upload([rollout("paid", "é"), rollout("unpaid", "wait")]);
    expect(rewards(await second.untilGroups(1))).toEqual({ a: [1, 4] });
    expect(calls()).toEqual(["flush", "flushed", "paid", "unpaid"]);
  });

  test("a rollout and a group of several megabytes go through, also as one record with no estimator", async () => {
    const { start } = await deploy("--reward", "gsm8k", "--advantage", "none", "--keep", "completion");
    const completions = ["#### 1", `${"é ".repeat(1_000_000)}#### 1`];
    const first = await start();
    await first.upload([{ completions, reference: 1 }]);
    await first.stop("SIGKILL");
    const groups = await (await start()).untilGroups(2);
    expect(groups.map(({ rollouts: [{ reward, completion }] }) => [reward, completion.length]).sort()).toEqual(
      completions.map(({ length }) => [1, length]).sort(),
    );
  });

  test("replies count retries, and name the lines that are rejected", async () => {
    const server = await (await deploy(...PAIRS, "--drop-flat")).start();
    const [a0, a1] = pair("a");
    await server.upload([a0, ...pair("flat", { completion: "" })]);
    const { status, body } = await server.upload([a0, { ...a0, completion: "other" }, { group: "a" }, a1]);
    expect([status, body.accepted, body.duplicates, body.rejected.map(({ line }) => line)]).toEqual([
      202,
      1,
      1,
      [2, 3],
    ]);
    expect(rewards(await server.untilGroups(1))).toEqual({ a: [0, 1] });
  });
}
