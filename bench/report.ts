import { appendFileSync, createReadStream, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { RealRollout } from "./cpu.js";
import { FLOOR, measured, outsideData, ROLLSCORE, round, scratch, toLines, type Usage } from "./measure.js";

const ROLLOUTS = 1_000_000;
const TASKS = 4;

/** A report on a million real rollouts, with tasks, steps and old rewards: as a raw dump, and as a scored run. */
export async function report(): Promise<void> {
  const source = outsideData<RealRollout & { verl_flexible: number }>("peers/gsm8k-rollouts.jsonl");
  if (source === undefined) return;
  const dump = scratch("dump.jsonl");
  const steps = Math.ceil(ROLLOUTS / source.length);
  const count = steps * source.length;
  writeFileSync(dump, "");
  for (let step = 0; step < steps; step++) {
    const copies = source.map(({ id, prompt_id, prompt, response, ground_truth, verl_flexible }, index) => {
      const task = `task-${Math.floor((TASKS * index) / source.length)}`;
      return { id: `${id}/${step}`, prompt_id, step, task, prompt, response, ground_truth, score: verl_flexible };
    });
    appendFileSync(dump, toLines(copies));
  }

  const scoring = ["--reward", "gsm8k", "--workers", "2"];
  const sized = [...scoring, "--group-size", "4"];
  const results: Record<string, object> = {};
  const audit = async (name: string, args: string[], floor: Usage): Promise<void> => {
    const page = scratch("page.html");
    const usage = await measured([ROLLSCORE, "report", ...args, "--against", "score", "-o", page]).usage;
    if (!readFileSync(page, "utf8").includes(`"rollouts":${count},`)) throw new Error(`${name}: rollouts are missing`);
    results[name] = { ...figures(usage, floor), "page MB": round(statSync(page).size / 1e6, 2) };
  };
  const floor = await floorOn(dump);
  results.floor = figures(floor, floor);
  await audit("raw dump, --group-size 4", [dump, ...sized], floor);
  await audit("raw dump, no group size", [dump, ...scoring], floor);
  for (const format of ["jsonl", "parquet"]) {
    const rows = scratch(`scored.${format}`);
    await measured([ROLLSCORE, "score", dump, ...sized, "--keep", "all", "-o", rows]).usage;
    await audit(`scored run, .${format}`, [rows], floor);
    rmSync(rows);
  }
  rmSync(dump);
  console.log(`${count} rollouts`);
  console.table(results);
}

async function floorOn(input: string): Promise<Usage> {
  const { stdin, stdout, usage } = measured([FLOOR, "-"]);
  stdout.resume();
  await pipeline(createReadStream(input, { highWaterMark: 2 ** 20 }), stdin);
  return usage;
}

function figures({ wall, cpu, peakMiB }: Usage, floor: Usage): object {
  return {
    "wall s": round(wall, 1),
    "CPU s": round(cpu, 1),
    "x floor": round(cpu / floor.cpu, 1),
    "peak MiB": round(peakMiB),
  };
}
