// The fixture is every message that rollscore 0.1.0 left on NATS when its nodes were killed. Never write it anew.
import { readFileSync } from "node:fs";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { expect, test } from "vitest";
import { fixture } from "../../support/command.js";
import { lacksNats, nats, worker } from "../../support/nats.js";
import { serve } from "../../support/server.js";

const { flags, finished, streams } = JSON.parse(readFileSync(fixture("nats-format-1.json"), "utf8"));
const TEXTS = ["<think>2 + 2</think>\n#### 4", "#### 4", "#### 5"];

const three = (group) =>
  TEXTS.map((text, at) => ({ id: `${group}-${at}`, group, sample: { text }, reference: 4, source: `${group}/${at}` }));

/** Each message gets its own sequence number back, since the journal refers to them. */
async function restore(url) {
  const connection = await connect({ servers: url });
  const [client, manager] = [jetstream(connection), await jetstreamManager(connection)];
  for (const { config, messages } of streams) {
    await manager.streams.add(config);
    const gap = config.subjects[0].replace(">", "gap");
    let last = 0;
    for (const { seq, subject, headers, base64 } of messages) {
      while (++last < seq) await client.publish(gap, "");
      await client.publish(subject, Buffer.from(base64, "base64"), { msgID: headers["Nats-Msg-Id"] });
    }
    await manager.streams.purge(config.name, { filter: gap });
  }
  await connection.close();
}

test.skipIf(lacksNats)("streams of format 1 open whole", async () => {
  const { url } = await nats();
  await restore(url);
  const server = await serve(...flags, "--nats", url);
  expect(await server.groups()).toEqual([finished]);
  expect((await worker(...flags, "--nats", url)).err).toContain("working on");

  const retries = [...three("acknowledged"), ...three("finished"), three("two-scored")[0]];
  await server.upload([...retries, three("two-scored")[2], three("one-scored")[2]]);
  await server.upload(three("other-run").slice(2), "?run=other");
  const groups = [...(await server.untilGroups(4)), ...(await server.untilGroups(1, "&run=other"))];
  expect(groups.sort((a, b) => a.group.localeCompare(b.group))).toMatchObject(
    ["finished", "one-scored", "other-run", "two-scored", "unread"].map((group) => ({
      group,
      closed_by: "size",
      rollouts: [
        [1, 1, 1.5, 1],
        [1, 0, 1, expect.closeTo(0.25, 12)],
        [0, 0, 0, -1.25],
      ].map(([accuracy, format, reward, advantage], at) => ({
        id: `${group}-${at}`,
        source: `${group}/${at}`,
        scores: { accuracy: { value: accuracy }, format: { value: format } },
        reward,
        advantage,
      })),
    })),
  );
  expect((await server.ack(finished)).body).toEqual({ released: 1 });
});
