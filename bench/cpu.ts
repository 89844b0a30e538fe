import { appendFileSync, closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { countLines, FLOOR, measured, outsideData, ROLLSCORE, round, scratch, toLines, type Usage } from "./measure.js";

const ROUNDS = 5;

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
  await besideFloor("math/math-rollouts.jsonl", 20, ["--reward", "math", "--option", "cache_size=0"]);
}

async function besideFloor(file: string, copies: number, args: string[]): Promise<void> {
  const source = outsideData<RealRollout>(file);
  if (source === undefined) return;
  const { path, count } = repeated(source, copies);
  const floors: Usage[] = [];
  const ours: Usage[] = [];
  for (let turn = 0; turn < ROUNDS; turn++) {
    floors.push(await toFile([FLOOR, path], count));
    ours.push(await toFile([ROLLSCORE, "score", path, "--workers", "2", ...args], count));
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

export async function toFile(args: string[], rows: number): Promise<Usage> {
  const output = openSync(scratch("rows.jsonl"), "w");
  const usage = await measured(args, output).usage;
  closeSync(output);
  const written = countLines(readFileSync(scratch("rows.jsonl")));
  if (written !== rows) throw new Error(`${written} rows for ${rows} rollouts`);
  return usage;
}
