// The code reward, beside a fresh bubblewrap and Python for each run.
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { outsideData, ROLLSCORE, readLines, round, scratch, toLines, wholeTree } from "./measure.js";

const PYTHON = process.env.PYTHON ?? "/usr/bin/python3";
const ROUNDS = 3;

interface Labelled {
  id: string;
  passes: boolean;
  outcome: string;
}

export async function code(): Promise<void> {
  // An endless program costs both sides just their limit.
  const rollouts = outsideData<Labelled>("peers/code-rollouts.jsonl")?.filter(({ outcome }) => outcome !== "timeout");
  if (rollouts === undefined) return;
  const [input, output] = [scratch("code.jsonl"), scratch("rows.jsonl")];
  writeFileSync(input, toLines(rollouts));
  const passes = new Map(rollouts.map(({ id, passes }) => [id, Number(passes)]));
  const measure = (command: string[]) => {
    const { cpu, wall } = wholeTree(command, output, PYTHON);
    const rows = readLines<{ id: string; reward: number }>(output);
    const asLabelled = rows.filter(({ id, reward }) => passes.get(id) === reward).length;
    // A sandbox that cannot start is very fast.
    if (asLabelled < 0.95 * rollouts.length) throw new Error(`${command[1]} has only ${asLabelled} as labelled`);
    return {
      "CPU ms a rollout": round((cpu / rollouts.length) * 1000, 1),
      "wall ms a rollout": round((wall / rollouts.length) * 1000, 1),
      "cores busy": round(cpu / wall, 2),
      "as labelled": asLabelled,
    };
  };

  const cores = `${availableParallelism()}`;
  const sides = {
    baseline: [PYTHON, "bench/fresh_sandbox.py", input, cores],
    rollscore: [
      process.execPath,
      ROLLSCORE,
      "score",
      input,
      "--reward",
      "code",
      "--python",
      PYTHON,
      "--workers",
      cores,
    ],
  };
  const rounds = Array.from({ length: ROUNDS }, () => Object.values(sides).map(measure));
  const best = (side: number) =>
    rounds.flatMap((results) => results[side] ?? []).sort((a, b) => a["CPU ms a rollout"] - b["CPU ms a rollout"])[0];
  console.log(`${rollouts.length} rollouts`);
  console.table({ baseline: best(0), rollscore: best(1) });
}
