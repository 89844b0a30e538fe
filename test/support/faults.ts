// Sends interleaved groups through a deployment whose processes are killed, frozen and restarted meanwhile.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { run } from "./command.js";
import { worker } from "./nats.js";
import { serve } from "./server.js";

const SIZE = 8;
const FLAGS = ["--reward", "gsm8k", "--group-size", `${SIZE}`];
const LEASE_MS = 1500;

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Hundreds of groups are open at any moment. In every fourth, each rollout is a trajectory of two rows. */
function interleaved(count, random) {
  const rollouts = Array.from({ length: count }, (_, n) => ({
    id: n,
    group: `g${Math.floor(n / SIZE)}`,
    completion: `#### ${random(3)}`,
    reference: 1,
    at: n + random(400 * SIZE),
  }));
  const cut = (rollout) => [
    { ...rollout, trajectory: rollout.id, turn: 1, last: true },
    {
      ...rollout,
      trajectory: rollout.id,
      turn: 0,
      last: false,
      id: `${rollout.id}-0`,
      at: rollout.id + random(400 * SIZE),
    },
  ];
  const rows = rollouts.flatMap((rollout) => (Math.floor(rollout.id / SIZE) % 4 === 0 ? cut(rollout) : rollout));
  return rows.sort((a, b) => a.at - b.at);
}

/** `brokerFault` is made once, half way. Each kind of worker fault is made `rounds` times. */
export async function surviveFaults({ url, count, rounds, seed, brokerFault, flags = [] }) {
  const random = seeded(seed);
  const rollouts = interleaved(count, random);
  const args = [...FLAGS, "--nats", url, "--set", `nats.lease=${LEASE_MS}ms`, ...flags];
  const front = await serve(...args);
  const workers = await Promise.all([0, 1, 2].map(() => worker(...args)));
  const logs = [front.job, ...workers];

  const replace = async (signal) => {
    const at = random(3);
    workers[at].child.kill(signal);
    await workers[at].exited;
    await sleep(random(LEASE_MS));
    workers[at] = await worker(...args);
    logs.push(workers[at]);
  };
  const freeze = async () => {
    const { child } = workers[random(3)];
    child.kill("SIGSTOP");
    await sleep(2 * LEASE_MS);
    child.kill("SIGCONT");
  };
  const faults = Array.from({ length: rounds }, () => [
    () => replace("SIGKILL"),
    freeze,
    () => replace("SIGTERM"),
  ]).flat();
  faults.splice(faults.length >> 1, 0, brokerFault);

  const delivered = new Map();
  let repeats = 0;
  const consume = async () => {
    const groups = await front.groups();
    // A refusal is one line with no cursor.
    if (groups[0]?.cursor === undefined) return sleep(100);
    for (const { cursor, ...group } of groups) {
      const first = delivered.get(group.id);
      if (first === undefined) delivered.set(group.id, { cursor, group });
      else expect(group).toEqual(first.group);
      if (first !== undefined && first.cursor !== cursor) repeats++;
    }
    await front.ack(groups.at(-1));
  };
  let deadline = Number.POSITIVE_INFINITY;
  const consuming = (async () => {
    while (delivered.size < count / SIZE && performance.now() < deadline) await consume();
  })();

  // Each fault has its share of the input, which goes on arriving while it lasts.
  const share = Math.ceil(rollouts.length / faults.length);
  for (const [index, fault] of faults.entries()) {
    const own = rollouts.slice(index * share, (index + 1) * share);
    const faulting = sleep(200 + random(300)).then(fault);
    for (let at = 0, step = Math.ceil(share / 40); at < own.length; at += step) {
      while ((await front.upload(own.slice(at, at + step))).status !== 202) await sleep(100);
      await sleep(50);
    }
    await faulting;
  }
  deadline = performance.now() + 60_000;
  await consuming;

  const expected = (await run(["score", ...FLAGS, "--emit", "groups"], rollouts)).rows;
  expect(delivered.size, logs.map(({ err }) => err).join("\n")).toBe(expected.length);
  for (const group of expected) expect(delivered.get(group.id)?.group).toEqual(group);
  return { front, repeats };
}
