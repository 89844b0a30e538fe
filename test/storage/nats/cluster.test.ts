import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { nkeys } from "@nats-io/transport-node";
import { describe, expect, test } from "vitest";
import { partitionOf } from "../../../src/model/group-key.js";
import { quotaOf } from "../../../src/storage/nats/leases.js";
import { folder, run } from "../../support/command.js";
import { lacks } from "../../support/data.js";
import { loggingReward, PAIRS, testLasting } from "../../support/lasting.js";
import { freePort, lacksNats, nats, worker } from "../../support/nats.js";
import { pair, serve } from "../../support/server.js";

const partition = (group) => partitionOf(`"group":"${group}"`, 12);
const pairs = (count, prefix = "g") => Array.from({ length: count }, (_, g) => pair(`${prefix}${g}`)).flat();

async function deploy(...flags) {
  const broker = await nats();
  const args = [...flags, "--nats", broker.url, "--set", "nats.lease=1s"];
  const start = async () => {
    const [server, job] = await Promise.all([serve(...args), worker(...args)]);
    const stop = async (signal) => {
      for (const { child } of [job, server.job]) child.kill(signal);
      const status = signal === "SIGTERM" ? 0 : null;
      expect(await Promise.all([job.exited, server.job.exited])).toEqual([status, status]);
    };
    const neighbourOf = (group) =>
      Array.from({ length: 999 }, (_, n) => `${group}${n}`).find((other) => partition(other) === partition(group));
    return { ...server, worker: job, stop, neighbourOf };
  };
  return { broker, args, start };
}

test("partitions are stable, and spread groups evenly", () => {
  expect(["a", "b", "c", "q7", "é"].map(partition)).toEqual([0, 6, 9, 5, 5]);
  const counts = new Array(12).fill(0);
  for (let n = 0; n < 12_000; n++) counts[partition(n)]++;
  for (const count of counts) expect(Math.abs(count - 1000)).toBeLessThan(120);
  expect([..."edcba"].map((id) => quotaOf(id, [..."abcde"], 16))).toEqual([3, 3, 3, 3, 4]);
});

describe.skipIf(lacksNats)("on NATS", () => {
  testLasting(deploy);

  test("workers share the partitions as they join and leave, and all that is acknowledged is dropped", async () => {
    const { broker, args, start } = await deploy(...PAIRS, "--set", "server.retry_window=100ms");
    const server = await start();
    const rollouts = pairs(200);
    await server.upload(rollouts.filter((_, index) => index % 2 === 0));
    const second = await worker(...args, "--metrics-port", "0");
    await second.until(() => second.partitions() === 6 && server.worker.partitions() === 6);
    await server.upload(rollouts.slice(0, 200));
    await server.untilGroups(100);
    const metrics = await (await fetch(second.err.match(/metrics on (\S+)/)[1])).text();
    expect(Number(metrics.match(/^rollscore_groups_finished_total.*"size".*"varied".* (\d+)$/m)[1])).toBeGreaterThan(
      30,
    );

    server.worker.child.kill("SIGTERM");
    await server.upload(rollouts);
    const groups = await server.untilGroups(200);
    expect(groups.map(({ rollouts }) => rollouts.length)).toEqual(new Array(200).fill(2));
    await server.ack(groups.at(-1));
    const held = async () => `${await Promise.all(["input", "groups", "journal"].map(broker.messages))}`;
    // Each stream keeps the mark of its end, and each partition its last note.
    await second.until(async () => (await held()) === "1,1,13");
  });

  test("two servers share the groups and their acknowledgements", async () => {
    const { args, start } = await deploy(...PAIRS);
    const [one, two] = await Promise.all([start(), serve(...args)]);
    const [first, second] = pair("a").map(({ id, ...rest }) => rest);
    await Promise.all([one.upload([first]), two.upload([second])]);
    const [group] = await one.untilGroups(1);
    expect(new Set(group.rollouts.map(({ id }) => id)).size).toBe(2);
    expect((await two.ack(group)).body).toEqual({ released: 1 });
    expect(await one.groups()).toEqual([]);
  });

  test("a reward that takes longer than the lease is called once", async () => {
    const { flags, calls, go } = loggingReward("hosted");
    const server = await (await deploy(...flags)).start();
    await server.upload(["a", "b"].map((id) => ({ id, group: "g", completion: "wait" })));
    await new Promise((later) => setTimeout(later, 2500));
    go();
    await server.untilGroups(1);
    expect(calls()).toEqual(["a", "b"]);
  });

  test("a rollout that keeps killing workers is set aside and reported", async () => {
    const { args } = await deploy(...loggingReward("sync").flags);
    const server = await serve(...args);
    await server.upload(
      Array.from({ length: 40 }, (_, id) => ({ id, group: id >> 1, completion: id === 7 ? "kill" : "a" })),
    );
    for (let deaths = 0; deaths < 4; deaths++) await (await worker(...args)).exited;
    const survivor = await worker(...args);
    const rows = (await server.untilGroups(20)).flatMap(({ rollouts }) => rollouts);
    expect(rows.filter(({ reward }) => reward !== 1)).toMatchObject([{ id: "7", reward: null }]);
    expect(survivor.err).toContain("run default, line 8: set aside: 4 processes in a row");
  });

  test("a worker whose threads can no longer load a reward leaves its input for another", async () => {
    const source = `import { readFileSync } from "node:fs";
      const value = JSON.parse(readFileSync(new URL("value.txt", import.meta.url)));
      export default (completion) => (completion === "exit" ? process.exit(1) : value);`;
    const path = folder({ "reward.mjs": source, "value.txt": "1" });
    const { args, start } = await deploy("--reward", path("reward.mjs"), "--group-size", "2");
    const server = await start();
    writeFileSync(path("value.txt"), "gone");
    await server.upload([{ group: "lost", completion: "exit" }]);
    await server.job.until(() => server.worker.err.includes("goes on from its journal"));
    await server.upload(pair("a"));
    await server.job.until(() => server.worker.err.includes(`partition ${partition("a")} stopped`));
    writeFileSync(path("value.txt"), "1");
    server.worker.child.kill("SIGKILL");
    await worker(...args);
    expect(await server.untilGroups(1)).toMatchObject([{ group: "a", rollouts: [{ reward: 1 }, { reward: 1 }] }]);
  });

  test("producers are turned away while the consumer is behind or the backlog is full", async () => {
    const limits = ["--set", "server.max_unacknowledged=5", "--set", "nats.max_backlog_bytes=200kB"];
    const { start } = await deploy(...PAIRS, ...limits);
    const server = await start();
    const refusal = async (status, query = "") => {
      const reply = await server.job.until(async () => {
        const { status: got, body } = await server.upload(pair("probe"), query);
        return got === status && body;
      });
      return reply.error;
    };
    await server.upload(pairs(50));
    expect(await refusal(429)).toContain("too many groups are unacknowledged");
    const seen = new Set();
    while (seen.size < 51 - Number(!seen.has("probe"))) {
      const groups = await server.untilGroups(1);
      for (const { group } of groups) seen.add(group);
      await server.ack(groups.at(-1));
    }
    await server.upload(pair("open", { prompt: "x".repeat(300_000) }).slice(1), "?run=b");
    expect(await refusal(429, "?run=b")).toContain("nats.max_backlog_bytes");
  });

  test("a broker that is killed when all is acknowledged loses nothing later, and one that is emptied is noticed", async () => {
    const { broker, start } = await deploy(...PAIRS);
    const server = await start();
    await server.upload(pairs(5));
    await server.ack((await server.untilGroups(5)).at(-1));
    await server.job.until(async () => (await broker.messages("input")) + (await broker.messages("groups")) === 2);
    await broker.kill();
    await server.job.until(() => server.job.err.includes("lost the connection"));
    const { status, headers } = await server.upload(pair("a"));
    expect([status, headers.get("retry-after"), (await fetch(`${server.url}/readyz`)).status]).toEqual([503, "1", 503]);
    await broker.up();
    await server.job.until(async () => (await server.upload(pairs(5, "later"))).status === 202);
    expect(await server.untilGroups(5)).toHaveLength(5);

    await broker.kill();
    broker.empty();
    await broker.up();
    expect(await Promise.all([server.job.exited, server.worker.exited])).toEqual([1, 1]);
    expect(server.job.err).toContain("NATS has come back without this deployment's streams");
  });

  test("a group that stays open does not hold the input that follows it", async () => {
    const { broker, start } = await deploy(...PAIRS, "--set", "nats.partitions=1");
    const server = await start();
    await server.upload(pair("open").slice(1));
    let sent = 0;
    await server.job.until(async () => {
      await server.upload(pair(`g${sent++}`));
      return (await broker.messages("input")) < sent;
    });
  });

  test("a node with another configuration is refused, and so is a broker that is not there", async () => {
    const { broker, args } = await deploy(...PAIRS);
    await serve(...args);
    const references = folder({ "r.jsonl": '{"group":"a","reference":1}' })("r.jsonl");
    expect((await run(["worker", ...args, "--references", references])).err).toContain("or --references");
    const other = await run(["worker", "--nats", broker.url, "--reward", "math", "--group-size", "2"]);
    expect([other.status, other.err]).toEqual([
      2,
      expect.stringMatching(/runs with other rewards.*configuration hash/),
    ]);
    expect((await worker("--nats", broker.url, "--set", "nats.name=second")).child.exitCode).toBe(null);
    const absent = await run(["worker", "--nats", `nats://me:secret@127.0.0.1:${await freePort()}`]);
    expect([absent.status, absent.err]).toEqual([
      2,
      expect.stringMatching(/cannot use NATS JetStream at nats:\/\/127/),
    ]);
  });

  test.skipIf(lacks("openssl"))("passwords, keys and TLS work", async () => {
    const user = nkeys.createUser();
    const path = folder({ seed: user.getSeed() });
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:localhost";
    execFileSync("openssl", [...request.split(" "), "-keyout", path("key"), "-out", path("certificate")], {
      stdio: "pipe",
    });
    const { port } = await nats(`
tls { cert_file: "${path("certificate")}", key_file: "${path("key")}", ca_file: "${path("certificate")}", verify: true }
authorization { users: [{ user: me, password: "p@ss" }, { nkey: ${user.getPublicKey()} }] }`);
    const tls = Object.entries({ ca: "certificate", certificate: "certificate", key: "key" }).flatMap(
      ([name, file]) => ["--set", `nats.${name}=${path(file)}`],
    );
    const at = (login) => [...PAIRS, "--nats", `tls://${login}127.0.0.1:${port}`];
    const server = await serve(...at("me:p%40ss@"), ...tls);
    await worker(...at(""), ...tls, "--set", `nats.credentials=${path("seed")}`);
    await server.upload(pair("a"));
    expect(await server.untilGroups(1)).toHaveLength(1);
    expect((await run(["worker", ...at("me:wrong@"), ...tls])).err).toContain("Authorization Violation");
    expect((await run(["worker", ...at("me:p%40ss@")])).err).toContain("self-signed certificate");
  });
});

test("a problem's images do not move it from the partition that stored streams have it in", () => {
  for (const digit of "0123456789") {
    expect(partition(`${digit.repeat(20)}+${"f".repeat(20)}`)).toBe(partition(digit.repeat(20)));
  }
});
