import { appendFileSync, closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { countLines, FLOOR, measured, outsideData, ROLLSCORE, round, scratch, toLines, type Usage } from "./measure.js";

const ROUNDS = 5;
/** Where `toFile` leaves the latest run's rows. */
export const ROWS = scratch("rows.jsonl");

export interface RealRollout {
  id: string;
  prompt_id: string;
  prompt: string;
  response: string;
  ground_truth: string;
}

/** CPU time of the whole command, start-up included, on real rollouts repeated under new ids. */
export async function cpu(): Promise<void> {
  await besideFloor("peers/gsm8k-rollouts.jsonl", 200, ["--reward", "gsm8k", "--group-size", "4"]);
  await besideFloor("math/math-rollouts.jsonl", 20, ["--reward", "math", "--option", "cache_size=0"], true);
}

async function besideFloor(file: string, copies: number, args: string[], alsoAlone = false): Promise<void> {
  const source = outsideData<RealRollout>(file);
  if (source === undefined) return;
  const { path, count } = repeated(source, copies);
  const floors: Usage[] = [];
  const ours: Usage[] = [];
  const alone: Usage[] = [];
  const score = (workers: number) => toFile([ROLLSCORE, "score", path, "--workers", `${workers}`, ...args], count);
  for (let turn = 0; turn < ROUNDS; turn++) {
    floors.push(await toFile([FLOOR, path], count));
    ours.push(await score(2));
    if (alsoAlone) alone.push(await score(1));
  }
  const figures = ({ cpu, mainCpu, wall }: Usage) => ({
    "CPU s": round(cpu, 2),
    "x floor": round(cpu / least(floors).cpu, 2),
    "rollouts/CPU s": round(count / cpu),
    "main thread %": round((100 * mainCpu) / cpu),
    "wall s": round(wall, 2),
  });
  console.log(`${count} rollouts, ${args.join(" ")}`);
  console.table({ floor: figures(least(floors)), rollscore: figures(least(ours)) });
  if (alsoAlone) printSpeedUp(alone, ours);
}

function printSpeedUp(oneWorker: Usage[], twoWorkers: Usage[]): void {
  const soonest = (runs: Usage[]): number => Math.min(...runs.map(({ wall }) => wall));
  const figures = (runs: Usage[]) => ({
    "wall s": round(soonest(runs), 2),
    "times sooner": round(soonest(oneWorker) / soonest(runs), 2),
  });
  console.table({ "one worker": figures(oneWorker), "two workers": figures(twoWorkers) });
}

export function least(runs: Usage[]): Usage {
  return runs.reduce((best, run) => (run.cpu < best.cpu ? run : best));
}

export function repeated(source: RealRollout[], copies: number): { path: string; count: number } {
  const path = scratch("rollouts.jsonl");
  writeFileSync(path, "");
  for (let copy = 0; copy < copies; copy++) {
    const renamed = source.map(({ id, prompt_id, prompt, response, ground_truth }) => {
      return { id: `${id}/${copy}`, prompt_id: `${prompt_id}/${copy}`, prompt, response, ground_truth };
    });
    appendFileSync(path, toLines(renamed));
  }
  return { path, count: source.length * copies };
}

export async function toFile(args: string[], rows: number, input: Iterable<Buffer> = []): Promise<Usage> {
  const output = openSync(ROWS, "w");
  const { stdin, usage } = measured(args, output);
  // If the program fails, its own message says more than the broken pipe.
  await Promise.allSettled([usage, pipeline(input, stdin)]);
  closeSync(output);
  await usage;
  expectRows(rows);
  return usage;
}

export function expectRows(rows: number): void {
  const written = countLines(readFileSync(ROWS));
  if (written !== rows) throw new Error(`${written} rows for ${rows} rollouts`);
}
