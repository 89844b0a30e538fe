// How time and memory grow when one dimension of the job is ten times the usual.
import { least, type RealRollout, toFile } from "./cpu.js";
import { outsideData, ROLLSCORE, round, type Usage } from "./measure.js";

const ROUNDS = 2;
const TIMES = 10;
const CHUNK_BYTES = 2 ** 20;

interface Job {
  source: RealRollout[];
  reward: string[];
  rollouts: number;
  /** How many times each completion is written out. */
  length: number;
  groupSize: number;
  openGroups: number;
}

type Dimension = "length" | "groupSize" | "openGroups";

export async function scaling(): Promise<void> {
  const cheap = outsideData<RealRollout>("peers/gsm8k-rollouts.jsonl");
  const hard = outsideData<RealRollout>("math/math-rollouts.jsonl");
  if (cheap === undefined || hard === undefined) return;
  const usual = { length: 1, groupSize: 16, openGroups: 1 };
  // The counts fill every group of every job.
  const gsm8k = { ...usual, source: cheap, reward: ["gsm8k"], rollouts: 327_680 };
  const math = { ...usual, source: hard, reward: ["math", "--option", "cache_size=0"], rollouts: 49_152 };
  await grown(gsm8k, ["length", "groupSize"]);
  await grown({ ...gsm8k, openGroups: 1024 }, ["openGroups"]);
  await grown(math, ["length"]);
}

async function grown(usual: Job, dimensions: Dimension[]): Promise<void> {
  const side = (job: Job) => ({ job, runs: [] as Usage[] });
  const startUp = side({ ...usual, rollouts: usual.groupSize, openGroups: 1 });
  const base = side(usual);
  const larger = dimensions.map((dimension) => side({ ...usual, [dimension]: TIMES * usual[dimension] }));
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const { job, runs } of [startUp, base, ...larger]) runs.push(await score(job));
  }
  // Start-up does not grow, and would hide part of what does.
  const growth = (runs: Usage[], figure: "cpu" | "peakMiB"): number => {
    const fixed = least(startUp.runs)[figure];
    return round((least(runs)[figure] - fixed) / (least(base.runs)[figure] - fixed), 2);
  };
  const used = (runs: Usage[]) => ({ "CPU s": round(least(runs).cpu, 2), "peak MiB": round(least(runs).peakMiB) });
  const table: Record<string, object> = { "start-up": used(startUp.runs) };
  for (const { job, runs } of [base, ...larger]) {
    table[`length x${job.length}, groups of ${job.groupSize}, ${job.openGroups} open`] = {
      ...used(runs),
      "input x": round(meanBytes(job) / meanBytes(usual), 2),
      "CPU x": growth(runs, "cpu"),
      "open input x": round(openBytes(job) / openBytes(usual), 2),
      "memory x": growth(runs, "peakMiB"),
    };
  }
  console.log(`${usual.rollouts} rollouts, ${usual.reward.join(" ")}`);
  console.table(table);
}

/** Through a pipe, since the longest input is gigabytes. */
function score(job: Job): Promise<Usage> {
  const flags = ["--workers", "2", "--group-size", `${job.groupSize}`, "--reward", ...job.reward];
  return toFile([ROLLSCORE, "score", ...flags], job.rollouts, input(job));
}

/** Only the group's name depends on the grouping, so that every job scores the same rollouts in the same order. */
function* input(job: Job): Generator<Buffer> {
  const { rollouts, groupSize, openGroups } = job;
  const tails = lineTails(job);
  let pieces: Buffer[] = [];
  let bytes = 0;
  for (let index = 0; index < rollouts; index++) {
    const group = Math.floor(index / (groupSize * openGroups)) * openGroups + (index % openGroups);
    const tail = tails[index % tails.length] as Buffer;
    pieces.push(Buffer.from(`{"id":"r${index}","prompt_id":"p${group}",`), tail);
    bytes += tail.length;
    if (bytes < CHUNK_BYTES && index < rollouts - 1) continue;
    yield Buffer.concat(pieces);
    [pieces, bytes] = [[], 0];
  }
}

/** Encoded once, so that feeding takes little from the measured process. */
function lineTails({ source, length, rollouts }: Job): Buffer[] {
  return source.slice(0, rollouts).map(({ prompt, response, ground_truth }) => {
    const line = JSON.stringify({ prompt, response: Array(length).fill(response).join("\n\n"), ground_truth });
    return Buffer.from(`${line.slice(1)}\n`);
  });
}

function meanBytes(job: Job): number {
  const tails = lineTails(job);
  return tails.reduce((sum, tail) => sum + tail.length, 0) / tails.length;
}

/** The input that belongs to open groups at one time, which is what memory may follow. */
function openBytes(job: Job): number {
  return meanBytes(job) * job.groupSize * job.openGroups;
}
