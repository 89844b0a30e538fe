// Cheap rewards beside verl's own functions, which are taken from `$PYTHON` and run in its process.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expectRows, least, type RealRollout, ROWS, repeated, toFile } from "./cpu.js";
import {
  outsideData,
  PYTHON,
  quantile,
  ROLLSCORE,
  readLines,
  round,
  scratch,
  toLines,
  type Usage,
  wholeTree,
} from "./measure.js";
import { started } from "./servers.js";

const COPIES = 100;
const ROUNDS = 3;
const COLD_ROUNDS = 7;
/** 1,024 prompts in groups of 4. */
const STEP_SIZE = 4096;
const FLAGS = ["--workers", "2", "--group-size", "4", "--reward"];
const ESTIMATORS = ["grpo", "grpo_vectorized"] as const;
/** verl computes in single precision. */
const TOLERANCE = 1e-5;

type Estimator = (typeof ESTIMATORS)[number];

interface Steps {
  version: string;
  imports: number;
  cpu: Record<"scorer" | Estimator, number>;
  rewards: number[];
  advantages: Record<Estimator, number[]>;
}

/** Median milliseconds. */
interface Calls {
  one: Record<"scorer" | "rollscore", number>;
  step: Record<Estimator | "rollscore", number>;
}

export async function verl(): Promise<void> {
  const found = "import importlib.util, sys; sys.exit(importlib.util.find_spec('verl') is None)";
  if (spawnSync(PYTHON, ["-c", found]).status !== 0) return console.log("skipped: set PYTHON to one that has verl");
  const source = outsideData<RealRollout>("peers/gsm8k-rollouts.jsonl")?.map((rollout) => ({
    ...rollout,
    // These end in "A: 18", where verl would find no answer and every group would be flat.
    response: rollout.response.replace(/^(.*)A: /s, "$1#### "),
  }));
  if (source === undefined) return;
  const { path } = repeated(source, COPIES);
  const rollouts = readLines<RealRollout>(path);
  await inBulk(
    path,
    rollouts.map(({ id }) => id),
  );
  const step = scratch("step.jsonl");
  writeFileSync(step, toLines(rollouts.slice(0, STEP_SIZE)));
  await callByCall(step);
}

async function inBulk(path: string, ids: string[]): Promise<void> {
  const count = ids.length;
  const peers: Steps[] = [];
  const ours = { "verl-gsm8k": [] as Usage[], gsm8k: [] as Usage[] };
  for (let turn = 0; turn < ROUNDS; turn++) {
    const peer = askPeer<Steps>("steps", path);
    peers.push(peer);
    for (const [reward, runs] of Object.entries(ours)) {
      runs.push(await toFile([ROLLSCORE, "score", path, ...FLAGS, reward], count));
      if (reward === "verl-gsm8k") expectAgreement(ids, peer);
    }
  }
  const best = (...parts: (keyof Steps["cpu"])[]): number =>
    parts.reduce((sum, part) => sum + Math.min(...peers.map(({ cpu }) => cpu[part])), 0);
  const figures = (cpu: number) => ({
    "CPU s": round(cpu, 2),
    "CPU µs a rollout": round((cpu / count) * 1e6, 2),
    ...Object.fromEntries(ESTIMATORS.map((name) => [`x scorer + ${name}`, round(cpu / best("scorer", name), 2)])),
  });
  const imports = round(Math.min(...peers.map((peer) => peer.imports)), 1);
  console.log(`${count} rollouts; verl ${peers[0]?.version}, without its ${imports} s of imports`);
  console.table(
    Object.fromEntries([
      ["verl, scorer", figures(best("scorer"))],
      ...ESTIMATORS.map((name) => [`verl, ${name}`, figures(best(name))]),
      ...ESTIMATORS.map((name) => [`verl, scorer + ${name}`, figures(best("scorer", name))]),
      ...Object.entries(ours).map(([reward, runs]) => [`rollscore, ${reward}`, figures(least(runs).cpu)]),
    ]),
  );
}

/** By id, since groups may finish out of order. */
function expectAgreement(ids: string[], { rewards, advantages }: Steps): void {
  const rows = new Map(readLines<{ id: string; reward: number; advantage: number }>(ROWS).map((row) => [row.id, row]));
  if (!rewards.includes(0) || !rewards.includes(1)) throw new Error("verl gave every rollout the same reward");
  for (const [index, id] of ids.entries()) {
    const row = rows.get(id);
    const theirs = ESTIMATORS.map((name) => advantages[name][index] ?? Number.NaN);
    const isClose = (advantage: number): boolean => Math.abs(advantage - (row?.advantage ?? Number.NaN)) <= TOLERANCE;
    if (row?.reward !== rewards[index] || !theirs.every(isClose))
      throw new Error(`verl has reward ${rewards[index]} and advantages ${theirs} for ${JSON.stringify(row ?? id)}`);
  }
}

/** Where a request or a start-up is not spread over enough work to pay for itself. */
async function callByCall(path: string): Promise<void> {
  const server = await started([ROLLSCORE, "serve", "--port", "0", ...FLAGS, "verl-gsm8k"]);
  let calls: Calls;
  try {
    calls = askPeer("calls", path, `http://127.0.0.1:${server.port}`);
  } finally {
    await server.stop();
  }
  const colds = Array.from({ length: COLD_ROUNDS }, () => {
    const { wall } = wholeTree([process.execPath, ROLLSCORE, "score", path, ...FLAGS, "verl-gsm8k"], ROWS);
    expectRows(STEP_SIZE);
    return 1000 * wall;
  });
  const { one, step } = calls;
  const figures = (peer: number, ours: number) => ({
    "verl ms": Number(peer.toPrecision(3)),
    "rollscore ms": Number(ours.toPrecision(3)),
    "x verl": round(ours / peer, 1),
  });
  const besideEach = (title: string, ours: number) =>
    ESTIMATORS.map((name) => [`${title}, beside ${name}`, figures(step[name], ours)]);
  console.table(
    Object.fromEntries([
      ["one rollout a request, beside the scorer", figures(one.scorer, one.rollscore)],
      ...besideEach(`${STEP_SIZE} a request`, step.rollscore),
      ...besideEach(`${STEP_SIZE} through a cold command`, quantile(colds, 0.5)),
    ]),
  );
}

function askPeer<Figures>(mode: "steps" | "calls", path: string, ...rest: string[]): Figures {
  const args = ["bench/verl_peer.py", mode, path, `${STEP_SIZE}`, ...rest];
  return JSON.parse(execFileSync(PYTHON, args, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" }));
}
