import { expect, test } from "vitest";
import { PAIRS } from "../../support/lasting.js";
import { clusterConfigs, lacksNats, nats, worker } from "../../support/nats.js";
import { pair, serve } from "../../support/server.js";

// ROLLSCORE_STARTS=8 starts eight nodes on each of eight clusters.
const clusters = Number(process.env.ROLLSCORE_STARTS ?? 1);
const ofEachRole = clusters > 1 ? 4 : 2;
const each = (start) => Promise.all(Array.from({ length: ofEachRole }, start));

test.skipIf(lacksNats).each(Array.from({ length: clusters }, (_, at) => at + 1))(
  "nodes that start together on new cluster %i all come up, as one deployment",
  async () => {
    const brokers = await Promise.all((await clusterConfigs()).map((config) => nats(config)));
    const args = [...PAIRS, "--nats", brokers.map(({ url }) => url).join(), "--set", "nats.replicas=3"];
    const [servers, workers] = await Promise.all([
      each(() => serve(...args, "--workers", "1")),
      each(() => worker(...args)),
    ]);
    for (const { err } of workers) expect(err).toContain("working on");

    const unnamed = (group) => pair(group).map(({ id, ...rest }) => rest);
    for (const [at, server] of servers.entries()) expect((await server.upload(unnamed(`g${at}`))).status).toBe(202);
    const groups = await servers[0].untilGroups(ofEachRole);
    expect(new Set(groups.flatMap(({ rollouts }) => rollouts.map(({ id }) => id))).size).toBe(2 * ofEachRole);
    for (const server of servers) expect(await server.untilGroups(ofEachRole)).toEqual(groups);
  },
  120_000,
);
