// Cold starts through the pool, beside what Node itself takes.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expectRows, ROWS } from "./cpu.js";
import {
  PYTHON,
  quantile,
  ROLLSCORE,
  readLines,
  round,
  scratch,
  type TreeUsage,
  toLines,
  wholeTree,
} from "./measure.js";
import { started } from "./servers.js";

const ROUNDS = 15;
const ROLLOUT = { prompt: "What is 6 times 3?", completion: "It is \\boxed{18}.\n#### 18", reference: "18" };
const ONE_THREAD = 'new (require("node:worker_threads").Worker)("0", { eval: true })';

type Start = Partial<TreeUsage>;

export async function start(): Promise<void> {
  const input = scratch("one.jsonl");
  writeFileSync(input, toLines([ROLLOUT]));
  // A version manager's shim can take longer than the interpreter behind it.
  const python = execFileSync(PYTHON, ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  const cases: Record<string, () => Start | Promise<Start>> = {
    "node -e 0": () => bare("0"),
    "node, one worker thread": () => bare(ONE_THREAD),
    "score, gsm8k": () => score(input, "gsm8k"),
    "score, math": () => score(input, "math"),
    "score, Python reward": () => score(input, "bench/python_rewards.py:cheap", "--python", python),
    "serve, gsm8k": () => serve("gsm8k"),
    "serve, math": () => serve("math"),
  };
  const sides = Object.entries(cases).map(([name, run]) => ({ name, run, starts: [] as Start[] }));
  for (let turn = 0; turn < ROUNDS; turn++) {
    for (const { run, starts } of sides) starts.push(await run());
  }
  console.table(Object.fromEntries(sides.map(({ name, starts }) => [name, medians(starts)])));
}

function bare(script: string): Start {
  const { cpu, wall } = wholeTree([process.execPath, "-e", script], ROWS);
  return { cpu, wall };
}

function score(input: string, ...reward: string[]): Start {
  const usage = wholeTree([process.execPath, ROLLSCORE, "score", input, "--workers", "2", "--reward", ...reward], ROWS);
  expectRows(1);
  expectRight(readLines(ROWS));
  return usage;
}

async function serve(reward: string): Promise<Start> {
  const before = performance.now();
  const server = await started([ROLLSCORE, "serve", "--port", "0", "--workers", "2", "--reward", reward]);
  try {
    const headers = { "content-type": "application/json" };
    const body = JSON.stringify({ rollouts: [ROLLOUT] });
    const reply = await fetch(`http://127.0.0.1:${server.port}/v1/score`, { method: "POST", headers, body });
    const { results } = await reply.json();
    const firstLine = (performance.now() - before) / 1000;
    expectRight(results);
    return { cpu: server.cpuSeconds(), firstLine };
  } finally {
    await server.stop();
  }
}

/** A reward function that failed to load would give its row sooner. */
function expectRight(rows: { reward: number | null }[] | undefined): void {
  if (rows?.length !== 1 || rows[0]?.reward !== 1) throw new Error(`not one right row: ${JSON.stringify(rows)}`);
}

function medians(starts: Start[]): Record<string, number> {
  const columns = { "ms to the row": "firstLine", "ms to exit": "wall", "CPU ms": "cpu" } as const;
  return Object.fromEntries(
    Object.entries(columns).flatMap(([title, figure]) => {
      const seconds = starts.flatMap((one) => one[figure] ?? []);
      return seconds.length === 0 ? [] : [[title, round(1000 * quantile(seconds, 0.5))]];
    }),
  );
}
