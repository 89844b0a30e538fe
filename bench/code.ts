// The code reward, beside a fresh bubblewrap and Python for each run, and beside Python and g++ with no sandbox.
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { outsideData, ROLLSCORE, readLines, round, scratch, toLines, wholeTree } from "./measure.js";

const PYTHON = process.env.PYTHON ?? "/usr/bin/python3";
const ROUNDS = 3;

interface Labelled {
  id: string;
  passes: boolean;
  outcome: string;
  response: string;
  ground_truth: { inputs?: string[]; outputs?: string[] };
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
  manyTests(rollouts);
  compiled();
}

const TESTS = 50;
const PROBLEMS = 60;
const CPP_ROLLOUTS = 10;
const SANDBOXES = ["bubblewrap", "landlock"];
const CPP = `#include <bits/stdc++.h>
int main() { std::vector<long> all; for (long n; std::cin >> n; ) all.push_back(n); std::sort(all.begin(), all.end()); std::cout << all.back(); }`;

/** Real programs that pass, each with its own tests repeated to make fifty. */
function manyTests(rollouts: Labelled[]): void {
  const fifty = (items: string[] = []) => Array.from({ length: TESTS }, (_, at) => items[at % items.length]);
  const problems = rollouts
    .filter(({ passes, ground_truth }) => passes && ground_truth.inputs !== undefined)
    .slice(0, PROBLEMS)
    .map(({ response, ground_truth: { inputs, outputs } }) => ({
      response,
      ground_truth: { inputs: fifty(inputs), outputs: fifty(outputs) },
    }));
  console.log(`${problems.length} problems of ${TESTS} tests`);
  beside("a bare Python", problems, problems.length * TESTS, "test");
}

function compiled(): void {
  const ground_truth = { inputs: Array(TESTS).fill("3 9 4"), outputs: Array(TESTS).fill("9") };
  const rollouts = Array.from({ length: CPP_ROLLOUTS }, (_, at) => ({
    response: `\`\`\`cpp\n${CPP} // ${at}\n\`\`\``,
    ground_truth,
  }));
  console.log(`${CPP_ROLLOUTS} C++ rollouts of ${TESTS} tests`);
  beside("plain g++", rollouts, CPP_ROLLOUTS, "rollout");
}

/** Both sandboxes, start-up included, beside the same programs with no sandbox and no checks. */
function beside(floor: string, rollouts: object[], count: number, unit: string): void {
  const [input, output] = [scratch("many.jsonl"), scratch("rows.jsonl")];
  writeFileSync(input, toLines(rollouts));
  const score = [process.execPath, ROLLSCORE, "score", input, "--reward", "code", "--python", PYTHON];
  const sides: [string, string[]][] = [
    [floor, [PYTHON, "bench/no_sandbox.py", input]],
    ...SANDBOXES.map((name): [string, string[]] => [name, [...score, "--option", `sandbox=${name}`]]),
  ];
  const least = new Map<string, number>();
  for (const [name, command] of Array.from({ length: ROUNDS }, () => sides).flat()) {
    const { cpu } = wholeTree(command, output, PYTHON);
    const rows = readLines<{ reward?: number; cpu?: number }>(output);
    if (name !== floor && rows.some(({ reward }) => reward !== 1)) throw new Error(`a right program failed in ${name}`);
    least.set(name, Math.min(least.get(name) ?? Number.POSITIVE_INFINITY, rows[0]?.cpu ?? cpu));
  }
  const shown = [...least].map(([name, cpu]) => [
    name,
    { [`CPU ms a ${unit}`]: round((cpu / count) * 1000, 1), share: round(cpu / (least.get(floor) as number), 3) },
  ]);
  console.table(Object.fromEntries(shown));
}
