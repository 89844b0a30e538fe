// What it costs to lose nothing: --state and --nats beside memory, on short rollouts in batches.
import { setTimeout as sleep } from "node:timers/promises";
import { sumOf } from "../src/util/lists.js";
import { flatOut, post } from "./load.js";
import { outsideData, quantile, ROLLSCORE, round, scratch } from "./measure.js";
import { consume, rateOf, type Server, started } from "./servers.js";

const [GROUP_SIZE, PER_REQUEST, CONNECTIONS] = [8, 256, 8];
const [ROUNDS, SECONDS] = [3, 4];
const FLAGS = ["--reward", "gsm8k", "--group-size", `${GROUP_SIZE}`, "--workers", "2"];
const NATS = process.env.NATS_SERVER ?? "nats-server";

export async function lasting(): Promise<void> {
  const data = outsideData<Record<string, unknown>>("peers/gsm8k-rollouts.jsonl");
  if (data === undefined) return;
  const tails = data.map(({ prompt, response, ground_truth }) =>
    Buffer.from(`${JSON.stringify({ prompt, response, ground_truth }).slice(1)}\n`),
  );
  const broker = await started(["-js", "-sd", scratch("nats"), "-a", "127.0.0.1", "-p", "-1"], NATS);
  await sleep(500);
  const onNats = ["--nats", `127.0.0.1:${broker.port}`];
  const serve = (...flags: string[]) => started([ROLLSCORE, "serve", "--port", "0", ...FLAGS, ...flags]);
  const worker = () => started([ROLLSCORE, "worker", "--metrics-port", "0", ...FLAGS, ...onNats]);
  const modes = {
    memory: await loaded([await serve()], tails),
    state: await loaded([await serve("--state", scratch("state"))], tails),
    nats: await loaded([await serve(...onNats), await worker(), broker], tails),
  };

  const results = Object.values(modes).map((): Measured[] => []);
  for (let pass = 0; pass <= ROUNDS; pass++) {
    for (const [index, mode] of Object.values(modes).entries()) results[index]?.push(await mode.measure());
  }
  // The first pass warms up.
  const median = (index: number, read: (result: Measured) => number | undefined): number =>
    quantile(results[index]?.slice(1).map((result) => read(result) ?? Number.NaN) ?? [], 0.5);
  const row = (index: number) => ({
    "rollouts/s": round(median(index, ({ rate }) => rate)),
    "of memory's": round(median(index, ({ rate }) => rate) / median(0, ({ rate }) => rate), 2),
    "CPU µs a rollout": round(
      median(index, ({ cpu }) => sumOf(cpu, Number)),
      1,
    ),
    "by process": results[index]?.[0]?.cpu
      .map((_, at) =>
        round(
          median(index, ({ cpu }) => cpu[at]),
          1,
        ),
      )
      .join(" + "),
  });
  console.table(Object.fromEntries(Object.keys(modes).map((name, index) => [name, row(index)])));

  const workers = [modes.nats.processes[1] as Server, ...(await Promise.all([worker(), worker(), worker()]))];
  await sleep(3000);
  const before = await Promise.all(workers.map(groupsOf));
  await modes.nats.measure();
  const counts = (await Promise.all(workers.map(groupsOf))).map((count, at) => count - (before[at] as number));
  console.log(
    `four workers' shares: ${counts.map((count) => `${round((100 * count) / sumOf(counts, Number), 1)}%`).join(", ")}`,
  );

  for (const mode of Object.values(modes)) mode.stopConsuming();
  await Promise.all(workers.slice(1).map(({ stop }) => stop()));
  for (const { processes } of Object.values(modes)) for (const { stop } of processes) await stop();
}

interface Measured {
  rate: number;
  /** Microseconds a rollout, for each process. */
  cpu: number[];
}

/** A measurement ends when the last group has been read. The first process is the server. */
async function loaded(processes: Server[], tails: Buffer[]) {
  const { port } = processes[0] as Server;
  let [sent, groups] = [0, 0];
  const stopConsuming = await consume(port, () => groups++);
  const rollout = (): Buffer[] => [
    Buffer.from(`{"id":${sent},"group":${Math.floor(sent / GROUP_SIZE)},`),
    tails[sent++ % tails.length] as Buffer,
  ];
  const next = () =>
    post("/v1/rollouts", "application/x-ndjson", ...Array.from({ length: PER_REQUEST }, rollout).flat());
  const measure = async (): Promise<Measured> => {
    const [from, startedAt, before] = [sent, performance.now(), processes.map(({ cpuSeconds }) => cpuSeconds())];
    rateOf(await flatOut(port, CONNECTIONS, SECONDS, next), 202);
    while (groups < sent / GROUP_SIZE) await sleep(5);
    const rate = ((sent - from) * 1000) / (performance.now() - startedAt);
    // Dropping what was acknowledged is part of the cost.
    await sleep(2000);
    return {
      rate,
      cpu: processes.map(({ cpuSeconds }, at) => ((cpuSeconds() - (before[at] as number)) * 1e6) / (sent - from)),
    };
  };
  return { processes, measure, stopConsuming };
}

async function groupsOf({ port }: Server): Promise<number> {
  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  return sumOf(metrics.matchAll(/^rollscore_groups_finished_total\S* (\d+)$/gm), ([, count]) => Number(count));
}
