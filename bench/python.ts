// Python rewards through rollscore, beside the same functions in a plain loop.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { outsideData, PYTHON, ROLLSCORE, round, scratch, toLines } from "./measure.js";

const REWARDS = "bench/python_rewards.py";
const ROUNDS = 3;
const CHEAP_ROLLOUTS = 400_000;
const HEAVY_ROLLOUTS = 800;

interface Timed {
  cpu: number;
  wall: number;
  /** Of the rewards, to show that both sides did the same work. */
  total: number;
}

export async function python(): Promise<void> {
  const data = outsideData<Record<string, unknown>>("peers/gsm8k-rollouts.jsonl");
  if (data !== undefined) {
    const rollouts = Array.from({ length: CHEAP_ROLLOUTS }, (_, index) => {
      const { prompt, response, ground_truth } = data[index % data.length] ?? {};
      return { id: index, prompt_id: index >> 2, prompt, response, ground_truth };
    });
    const [loop, ours] = compare("cheap", rollouts, "cpu").map((seconds) => (seconds / CHEAP_ROLLOUTS) * 1e6) as [
      number,
      number,
    ];
    console.table({
      "cheap, CPU µs a rollout": { loop: round(loop, 1), rollscore: round(ours, 1), over: round(ours - loop, 1) },
    });
  }
  if (spawnSync(PYTHON, ["-c", "import sympy"]).status !== 0)
    return console.log("skipped: set PYTHON to one that has SymPy");
  // All differ, so that SymPy's cache helps neither side.
  const identities = Array.from({ length: HEAVY_ROLLOUTS }, (_, n) => ({
    prompt_id: n >> 2,
    response: `(${n + 2}*sin(x)**2 + ${n + 2}*cos(x)**2) * (x**2 - ${(n + 1) ** 2}) / (x - ${n + 1})`,
    ground_truth: `${n + 2}*(x + ${n + 1 + (n % 2)})`,
  }));
  const [loop, ours] = compare("heavy", identities, "wall");
  console.table({
    "SymPy, wall seconds": { loop: round(loop, 1), rollscore: round(ours, 1), "times faster": round(loop / ours, 2) },
  });
}

/** The best of each side's runs. */
function compare(reward: string, rollouts: object[], measure: "cpu" | "wall"): [loop: number, rollscore: number] {
  const input = scratch(`${reward}.jsonl`);
  writeFileSync(input, toLines(rollouts));
  const pairs = Array.from({ length: ROUNDS }, () => [inLoop(reward, input), inRollscore(reward, input)] as const);
  for (const [loop, ours] of pairs)
    if (loop.total !== ours.total) throw new Error(`${loop.total} is not ${ours.total}`);
  const best = (side: 0 | 1): number => Math.min(...pairs.map((pair) => pair[side][measure]));
  return [best(0), best(1)];
}

function inLoop(reward: string, input: string): Timed {
  const { wall, output } = timed([PYTHON, REWARDS, reward, input]);
  return { wall, ...JSON.parse(output) };
}

function inRollscore(reward: string, input: string): Timed {
  const flags = ["--reward", `${REWARDS}:${reward}`, "--python", PYTHON, "--workers", "2", "--group-size", "4"];
  const { cpu, wall, output } = timed([process.execPath, ROLLSCORE, "score", input, ...flags]);
  const total = output
    .trim()
    .split("\n")
    .reduce((sum, line) => sum + JSON.parse(line).reward, 0);
  return { cpu, wall, total };
}

/** Through the shell, whose CPU time includes that of the Python processes. */
function timed(command: string[]): { cpu: number; wall: number; output: string } {
  const path = scratch("output");
  const script = 'TIMEFORMAT="%R %U %S"; output=$1; shift; time "$@" >"$output"';
  const { status, stderr } = spawnSync("bash", ["-c", script, "-", path, ...command], { encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  const [wall = 0, user = 0, system = 0] = stderr.trim().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { cpu: user + system, wall, output: readFileSync(path, "utf8") };
}
