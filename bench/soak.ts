// npm run soak -- [MINUTES] [serve flags…]. Fails if the server grows, or if its counters do not balance.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { quantile, ROLLSCORE, round } from "./measure.js";
import { balances, IDLE_GAUGES, scrape } from "./soak/balances.js";
import { Caller } from "./soak/caller.js";
import { type Holdings, ProcessTree } from "./soak/process-tree.js";
import { Traffic } from "./soak/traffic.js";

const SERVE = [ROLLSCORE, "serve", "--port", "0", "--stop-with-stdin", "--config", "bench/soak/rollscore.yaml"];
const PRELOAD = ["--require", "./bench/soak/live-heap.cjs"];
const PERIODS = 5;
const SETTLE_MS = 60_000;
/** How far the last period's median may be above the second's. The first is the warm-up. */
const ALLOWED: Record<keyof Holdings, (early: number) => number> = {
  // Garbage swings it by about 50 MiB over minutes, so the live heap is the finer test.
  residentMiB: (early) => early * 1.15,
  threads: (early) => early + 3,
  descriptors: (early) => early + 24,
  // Python processes start as they are needed, up to `workers`, and each has a shell that watches it.
  processes: (early) => early + 2,
};
const ALLOWED_HEAP_MIB = 3;
const RESOURCES = Object.keys(ALLOWED) as (keyof Holdings)[];

const flags = process.argv.slice(2);
const minutes = Number(flags[0]) > 0 ? Number(flags.shift()) : 10;
const liveHeapsMiB: number[] = [];
const server = spawn(process.execPath, [...PRELOAD, ...SERVE, ...flags], { stdio: ["pipe", "inherit", "pipe"] });
const exited = once(server, "exit");
const caller = new Caller(await portOnceListening());
const tree = new ProcessTree(server.pid as number);
const traffic = new Traffic(caller);

const samples: Holdings[] = [];
const sampling = setInterval(() => samples.push(tree.sample()), 1000);
let settleBy = Number.POSITIVE_INFINITY;
await Promise.all([sendAll(), consumeUntilIdle()]);
const cores = (tree.cpuSeconds + (process.cpuUsage().user + process.cpuUsage().system) / 1e6) / process.uptime();
console.log(`${minutes} minutes, at ${round(cores, 2)} of a core with the clients`);
console.table({ "clients that vanished": caller.vanished });

const failures = [...growth(), ...heapGrowth(), ...(await imbalances()), ...(await leftovers())];
console.log(failures.length === 0 ? "flat and balanced" : `failed: ${failures.join("; ")}`);
process.exitCode = failures.length === 0 ? 0 : 1;

function portOnceListening(): Promise<number> {
  const log: string[] = [];
  server.once("close", (status) => status === 0 || console.error(log.slice(-20).join("\n")));
  return new Promise((resolve, reject) => {
    server.once("close", () => reject(new Error("the server did not start")));
    createInterface(server.stderr).on("line", (line) => {
      log.push(line);
      const heap = /^live heap (\d+)$/.exec(line)?.[1];
      if (heap !== undefined) liveHeapsMiB.push(round(Number(heap) / 2 ** 20, 1));
      const port = /listening on \S+:(\d+)/.exec(line)?.[1];
      if (port !== undefined) resolve(Number(port));
    });
  });
}

async function sendAll(): Promise<void> {
  const weighHeap = (): boolean => server.kill("SIGUSR2");
  await Promise.all([traffic.send(minutes * 60), sleep((minutes * 60_000) / PERIODS).then(weighHeap)]);
  weighHeap();
  clearInterval(sampling);
  settleBy = performance.now() + SETTLE_MS;
}

async function consumeUntilIdle(): Promise<void> {
  for (let idle = false; !idle && performance.now() < settleBy; ) {
    await traffic.consume();
    const allSent = Number.isFinite(settleBy);
    const total = await scrape(caller.url);
    idle = allSent && IDLE_GAUGES.every((name) => total(name) === 0);
  }
}

function growth(): string[] {
  const length = samples.length / PERIODS;
  const medians = (resource: keyof Holdings): number[] =>
    Array.from({ length: PERIODS }, (_, period) => {
      const values = samples.slice(period * length, (period + 1) * length).map((sample) => sample[resource]);
      return round(quantile(values, 0.5));
    });
  console.log(`medians of each ${round(minutes / PERIODS, 1)} minutes`);
  console.table(Object.fromEntries(RESOURCES.map((resource) => [resource, medians(resource)])));
  return RESOURCES.flatMap((resource) => {
    const [early = 0, late = 0] = [medians(resource)[1], medians(resource).at(-1)];
    return late <= ALLOWED[resource](early) ? [] : [`${resource} grew from ${early} to ${late}`];
  });
}

function heapGrowth(): string[] {
  const [early = Number.NaN, late = Number.NaN] = liveHeapsMiB;
  console.log(`the server's live heap: ${early} MiB after the warm-up, ${late} MiB at the end`);
  return late <= early + ALLOWED_HEAP_MIB ? [] : ["the live heap grew"];
}

async function imbalances(): Promise<string[]> {
  const rows = balances(await scrape(caller.url), traffic).map(([what, found, least, most = least]) => ({
    what,
    found,
    expected: least === most ? least : `${least} to ${most}`,
    ok: least <= found && found <= most,
  }));
  console.table(rows);
  return rows.filter(({ ok }) => !ok).map(({ what }) => what);
}

async function leftovers(): Promise<string[]> {
  tree.sample();
  server.kill("SIGTERM");
  const [status] = await exited;
  await sleep(1000);
  const { processes } = tree.sample();
  return [
    ...(status === 0 ? [] : [`the server exited with ${status}`]),
    ...(processes === 0 ? [] : [`${processes} processes outlived the server`]),
  ];
}
