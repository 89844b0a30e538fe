import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { start } from "../../support/command.js";
import { surviveFaults } from "../../support/faults.js";
import { clusterConfigs, lacksNats, nats } from "../../support/nats.js";

// ROLLSCORE_FAULTS=SEED runs the long versions.
const seed = process.env.ROLLSCORE_FAULTS;
const size =
  seed === undefined ? { count: 16_000, rounds: 1, seed: 1 } : { count: 200_000, rounds: 5, seed: Number(seed) };

test.skipIf(lacksNats)(
  "groups come out as from a file, while workers are killed, frozen and stopped, and the broker restarts",
  async () => {
    const broker = await nats();
    const brokerFault = () =>
      broker
        .kill()
        .then(() => sleep(500))
        .then(broker.up);
    const { front, repeats } = await surviveFaults({ ...size, url: broker.url, brokerFault });
    await front.job.until(async () => (await broker.messages("input")) === 1);
    if (seed !== undefined) console.log(`${repeats} groups were repeated`);
  },
  600_000,
);

test.skipIf(lacksNats || seed === undefined)(
  "and on three servers, of which one is killed",
  async () => {
    const servers = await Promise.all((await clusterConfigs()).map((config) => nats(config)));
    const url = servers.map((server) => server.url).join();
    const flags = ["--set", "nats.replicas=3"];
    const { repeats } = await surviveFaults({ ...size, url, flags, brokerFault: servers[Number(seed) % 3].kill });
    console.log(`${repeats} groups were repeated`);
    expect(repeats).toBeLessThan(size.count / 80);
  },
  900_000,
);

test.skipIf(lacksNats)("a worker that starts before the cluster has a leader waits for one", async () => {
  const [first, ...others] = await clusterConfigs();
  const job = start(["worker", "--workers", "1", "--nats", (await nats(first)).url]);
  const says = (text) => job.until(() => job.err.includes(text) || job.child.exitCode !== null);
  await says("is tried again");
  await Promise.all(others.map((config) => nats(config)));
  await says("working on");
  expect(job.err).toContain("working on");
});
