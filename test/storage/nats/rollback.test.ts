// A lone broker whose disk goes back, as after a power cut.
import { describe, expect, test } from "vitest";
import { run } from "../../support/command.js";
import { PAIRS } from "../../support/lasting.js";
import { lacksNats, nats, worker } from "../../support/nats.js";
import { pair, serve } from "../../support/server.js";

const ALL = ["input", "journal", "groups", "facts", "leases"];

/** A deployment that has delivered the group "lost" since its disk was copied, with "open" half there. */
async function afterCopy() {
  const broker = await nats();
  const args = [...PAIRS, "--nats", broker.url, "--set", "nats.lease=1s", "--set", "nats.partitions=1"];
  const start = async () => {
    const [server, job] = await Promise.all([serve(...args, "--workers", "1"), worker(...args)]);
    const jobs = [server.job, job];
    const kill = () => Promise.all(jobs.map(({ child, exited }) => child.kill("SIGKILL") && exited));
    return { ...server, worker: job, jobs, kill };
  };
  const nodes = await start();
  const deliver = async (group) => {
    await nodes.upload(pair(group));
    const [delivered] = await nodes.untilGroups(1);
    await nodes.ack(delivered);
    await nodes.job.until(async () => (await broker.messages("groups")) === 1);
    return delivered;
  };
  await deliver("kept");
  await nodes.upload(pair("open").slice(0, 1));
  await nodes.job.until(async () => (await broker.groupsInLastCheckpoint()) === 0);
  const goBack = broker.snapshot();
  return { broker, args, start, nodes, goBack, lost: await deliver("lost") };
}

async function expectDelivery(server) {
  const names = ["new", "newer", "lost", "open"];
  for (const [at, group] of names.entries()) {
    expect((await server.upload(pair(group).slice(Number(group === "open")))).status).toBe(202);
    await server.untilGroups(at + 1);
  }
  expect((await server.groups()).map(({ group, rollouts }) => [group, rollouts.length])).toEqual(
    names.map((name) => [name, 2]),
  );
}

describe.skipIf(lacksNats)("when NATS goes back", () => {
  test("nodes that stayed up exit and say why, and the next go on under another store", async () => {
    const { broker, start, nodes, goBack, lost } = await afterCopy();
    await goBack(ALL);
    await broker.up();
    expect((await nodes.upload(pair("refused")).catch(() => ({ status: 503 }))).status).toBe(503);
    for (const job of nodes.jobs) {
      expect([await job.exited, job.err]).toEqual([1, expect.stringContaining("NATS has gone back to an older state")]);
    }
    const server = await start();
    await expectDelivery(server);
    expect((await server.groups())[0].cursor.slice(0, 16)).not.toBe(lost.cursor.slice(0, 16));
  });

  test("new nodes go on, an old cursor releases nothing, and a frozen worker notices late", async () => {
    const { broker, start, nodes, goBack, lost } = await afterCopy();
    nodes.job.child.kill("SIGKILL");
    nodes.worker.child.kill("SIGSTOP");
    await goBack(ALL);
    await broker.up();
    const server = await start();
    await expectDelivery(server);
    expect((await server.ack(lost)).status).toBe(409);
    expect(await server.groups()).toHaveLength(4);

    nodes.worker.child.kill("SIGCONT");
    for (const job of [nodes.worker, server.job]) {
      expect([await job.exited, job.err]).toEqual([1, expect.stringContaining("NATS has gone back to an older state")]);
    }
  });

  test.each(ALL.slice(0, 4))("in its %s alone, every node refuses, also after another restart", async (kind) => {
    const { broker, args, nodes, goBack } = await afterCopy();
    await nodes.upload(pair("last"));
    await nodes.untilGroups(1);
    nodes.worker.child.kill("SIGKILL");
    await goBack([kind]);
    await broker.up();
    const cause = expect.stringMatching(`older state.* rollscore-${kind} no longer.*another nats.name`);
    expect([await nodes.job.exited, nodes.job.err]).toEqual([1, cause]);
    await broker.kill();
    await broker.up();
    expect(await run(["worker", "--workers", "1", ...args])).toMatchObject({ status: 2, err: cause });
  });

  test("in its input and groups, with no node up to see it, the next refuses", async () => {
    const { broker, args, nodes, goBack } = await afterCopy();
    await nodes.kill();
    await goBack(["input", "groups"]);
    await broker.up();
    await expect(serve(...args)).rejects.toThrow("rollscore-input and rollscore-groups no longer");
  });

  test("in its leases alone, nodes go on", async () => {
    const { broker, nodes, goBack } = await afterCopy();
    await goBack(["leases"]);
    await broker.up();
    await nodes.job.until(async () => (await nodes.upload(pair("open"))).status === 202);
    await nodes.job.until(() => nodes.worker.err.includes("connected to NATS again"));
    expect(await nodes.untilGroups(1)).toMatchObject([{ group: "open", rollouts: [{ reward: 0 }, { reward: 1 }] }]);
  });
});
