// The server under load from this process, on real math rollouts.
import { atRate, flatOut, post } from "./load.js";
import { outsideData, quantile, ROLLSCORE, round, scratch } from "./measure.js";
import { consume, rateOf, type Server, started } from "./servers.js";

const CONNECTIONS = 64;
const GROUP_SIZE = 8;
const ROUNDS = 3;
const WARM_UP_SECONDS = 8;
const SERVE = [ROLLSCORE, "serve", "--port", "0", "--workers", "2", "--group-size", `${GROUP_SIZE}`];
const EMPTY = ["bench/empty-route.mjs"];
const UNCACHED = [...SERVE, "--option", "cache_size=0"];

const OVERLOAD_SECONDS = 600;

export const serve = onRollouts(rates);
export const record = onRollouts(recording);
export const tail = onRollouts(delivery);
export const overload = onRollouts(atTwiceThePeak);

function onRollouts(benchmark: (rollouts: string[]) => Promise<void>): () => Promise<void> {
  return async () => {
    const data = outsideData<Record<string, unknown>>("math/math-rollouts.jsonl");
    if (data === undefined) return;
    await benchmark(
      data.map(({ prompt, response, ground_truth }) => JSON.stringify({ prompt, response, ground_truth })),
    );
  };
}

function rates(rollouts: string[]): Promise<void> {
  return compare({ "empty route": EMPTY, math: SERVE, "math, caches off": UNCACHED }, scoreRequests(rollouts, 1));
}

async function recording(rollouts: string[]): Promise<void> {
  for (const each of [1, 32]) {
    console.log(`rollouts a request: ${each}`);
    await compare(
      { math: SERVE, "--record": [...SERVE, "--record", scratch("record")] },
      scoreRequests(rollouts, each),
    );
  }
}

/** The servers take turns, and the first is the one that the others are measured by. */
async function compare(commands: Record<string, string[]>, next: () => Buffer): Promise<void> {
  const servers: { name: string; server: Server; rates: number[] }[] = [];
  for (const [name, command] of Object.entries(commands)) {
    const server = await started(command);
    await flatOut(server.port, CONNECTIONS, WARM_UP_SECONDS, next);
    servers.push({ name, server, rates: [] });
  }
  for (let pass = 0; pass < ROUNDS; pass++) {
    for (const { server, rates } of servers) rates.push(rateOf(await flatOut(server.port, CONNECTIONS, 4, next), 200));
  }
  for (const { name, server } of servers.filter(({ name }) => name === "--record")) {
    const metrics = await (await fetch(`http://127.0.0.1:${server.port}/metrics`)).text();
    console.log(name, metrics.match(/^rollscore_rollouts_recorded.*/gm)?.join(" "));
  }
  await Promise.all(servers.map(({ server }) => server.stop()));
  const medians = servers.map(({ name, rates }): [string, number] => [name, quantile(rates, 0.5)]);
  const row = (rate: number) => ({
    "requests/s": round(rate),
    "of the first": round(rate / (medians[0]?.[1] ?? 0), 2),
  });
  console.table(Object.fromEntries(medians.map(([name, rate]) => [name, row(rate)])));
}

/** From sending a group's last rollout, in a request of its own, to reading the group from /v1/groups. */
async function delivery(rollouts: string[]): Promise<void> {
  const server = await started(SERVE);
  const tails = rollouts.map((text) => Buffer.from(text.slice(1)));
  const closedAt = new Map<string, number>();
  let sent = 0;
  const next = (): Buffer => {
    const group = Math.floor(sent / GROUP_SIZE);
    if (++sent % GROUP_SIZE === 0) closedAt.set(`${group}`, performance.now());
    const head = Buffer.from(`{"id":${sent},"group":${group},`);
    return post("/v1/rollouts", "application/x-ndjson", head, tails[sent % tails.length] as Buffer);
  };
  let delays: number[] = [];
  const stopConsuming = await consume(server.port, (line) => {
    const { group } = JSON.parse(line);
    delays.push(performance.now() - (closedAt.get(group) as number));
    closedAt.delete(group);
  });

  await flatOut(server.port, CONNECTIONS, WARM_UP_SECONDS, next);
  const peak = rateOf(await flatOut(server.port, CONNECTIONS, 5, next), 202);
  await atRate(server.port, peak / 2, 1, next);
  delays = [];
  const half = rateOf(await atRate(server.port, peak / 2, 20, next), 202);
  stopConsuming();
  await server.stop();

  // The floor is how soon an empty route answers at half of its own peak.
  const empty = await started(EMPTY);
  const request = scoreRequests(rollouts, 1);
  await flatOut(empty.port, CONNECTIONS, 3, request);
  const emptyPeak = rateOf(await flatOut(empty.port, CONNECTIONS, 3, request), 200);
  const floor = await atRate(empty.port, emptyPeak / 2, 20, request);
  await empty.stop();
  const row = (most: number, sentRate: number, times: number[]) => ({
    ...{ "peak/s": round(most), "sent/s": round(sentRate) },
    ...{ "median ms": round(quantile(times, 0.5), 1), "p99 ms": round(quantile(times, 0.99), 1) },
  });
  console.table({ "empty route": row(emptyPeak, rateOf(floor, 200), floor.waitsMs), uploads: row(peak, half, delays) });
}

async function atTwiceThePeak(rollouts: string[]): Promise<void> {
  const server = await started(UNCACHED);
  const next = scoreRequests(rollouts, 32);
  await flatOut(server.port, CONNECTIONS, WARM_UP_SECONDS, next);
  const peak = rateOf(await flatOut(server.port, CONNECTIONS, 5, next), 200);
  const resident: number[] = [];
  const sampling = setInterval(async () => {
    const metrics = await (await fetch(`http://127.0.0.1:${server.port}/metrics`)).text();
    resident.push(round(Number(/^rollscore_resident_memory_bytes (\d+)/m.exec(metrics)?.[1]) / 2 ** 20));
  }, 30_000);
  const { statuses, sent } = await atRate(server.port, 2 * peak, OVERLOAD_SECONDS + 1, next);
  clearInterval(sampling);
  await server.stop();
  const { 200: results = 0, 429: refusals = 0 } = statuses;
  const other = sent - results - refusals;
  console.table({
    "twice the peak": {
      "peak/s": round(peak),
      "sent/s": round(sent / (OVERLOAD_SECONDS + 1)),
      results,
      refusals,
      other,
    },
  });
  console.log(`resident MiB, every 30 s: ${resident.join(" ")}`);
}

function scoreRequests(rollouts: string[], each: number): () => Buffer {
  const requests = Array.from({ length: Math.floor(rollouts.length / each) }, (_, index) => {
    const body = `{"rollouts":[${rollouts.slice(index * each, (index + 1) * each).join()}]}`;
    return post("/v1/score", "application/json", Buffer.from(body));
  });
  let sent = 0;
  return () => requests[sent++ % requests.length] as Buffer;
}
