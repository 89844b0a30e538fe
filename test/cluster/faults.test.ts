import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { surviveFaults } from "../support/faults.js";
import { freePort, lacksNats, nats } from "../support/nats.js";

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
    const ports = await Promise.all([0, 1, 2].map(freePort));
    const routes = ports.map((port) => `nats://127.0.0.1:${port}`);
    const config = (port) =>
      `server_name: s${port}\ncluster { name: c, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
    const servers = await Promise.all(ports.map((port) => nats(config(port))));
    const url = servers.map((server) => server.url).join();
    const flags = ["--set", "nats.replicas=3"];
    const { repeats } = await surviveFaults({ ...size, url, flags, brokerFault: servers[Number(seed) % 3].kill });
    console.log(`${repeats} groups were repeated`);
    expect(repeats).toBeLessThan(size.count / 80);
  },
  900_000,
);
