import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { findBoxes } from "../src/math/extract/boxes.js";
import { least, type RealRollout, repeated, toFile } from "./cpu.js";
import { outsideData, PYTHON, quantile, ROLLSCORE, round, scratch, toLines, type Usage } from "./measure.js";

const COPIES = 20;

interface Case {
  response: string;
  ground_truth: string;
  label: boolean | null;
}

interface Timing {
  verdicts: boolean[];
  milliseconds: number[];
  cpu: number;
  version?: string;
}

/** The math reward beside Math-Verify, which is taken from `$PYTHON` if it is installed there. */
export async function math(): Promise<void> {
  const rollouts = outsideData<RealRollout & Case>("math/math-rollouts.jsonl");
  const pairs = outsideData<{ gold: string; answer: string; equivalent: boolean }>("math/math-pairs.jsonl");
  if (rollouts === undefined || pairs === undefined) return;
  const hasPeer = spawnSync(PYTHON, ["-c", "import math_verify"]).status === 0;
  if (!hasPeer) console.log("Math-Verify is skipped: pip install math-verify, and set PYTHON if need be");

  console.log(`${rollouts.length} rollouts`);
  const table = compared(rollouts, hasPeer ? ["response", "box"] : []);
  const { path, count } = repeated(rollouts, COPIES);
  const runs: Usage[] = [];
  for (let turn = 0; turn < 3; turn++) {
    runs.push(await toFile([ROLLSCORE, "score", path, "--workers", "2", "--option", "cache_size=0"], count));
  }
  table[`whole command, ${COPIES} copies`] = { "per CPU s": round(count / least(runs).cpu) };
  print(table);

  console.log(`${pairs.length} hard pairs`);
  const cases = pairs.map((pair) => ({
    response: `\\boxed{${pair.answer}}`,
    ground_truth: pair.gold,
    label: pair.equivalent,
  }));
  print(compared(cases, hasPeer ? ["response"] : []));

  console.log("a power tower, (10^9)!, a huge binomial and 10,000 nested braces");
  const monsters = ["9^{9^{9^{9^9}}}", "(10^9)!", "\\binom{10^9}{10^8}", `${"{".repeat(10_000)}1${"}".repeat(10_000)}`];
  print(
    compared(
      monsters.map((answer) => ({ response: `\\boxed{${answer}}`, ground_truth: "7", label: false })),
      [],
    ),
  );
}

type Table = Record<string, Record<string, number>>;

function compared(cases: Case[], peerFields: string[]): Table {
  const path = scratch("cases.jsonl");
  const withBox = ({ response, ground_truth }: Case) => ({
    response,
    ground_truth,
    box: `\\boxed{${findBoxes(response).at(-1)?.content ?? ""}}`,
  });
  writeFileSync(path, toLines(cases.map(withBox)));
  const output = (command: string, ...args: string[]) =>
    JSON.parse(execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 28 }));

  const table: Table = {};
  for (const field of peerFields) {
    const timing: Timing = output(PYTHON, "bench/math_verify_peer.py", path, field);
    table[`Math-Verify ${timing.version}${field === "box" ? ", last box" : ""}`] = figures(cases, timing);
  }
  const [first, last]: [Timing, Timing] = output(process.execPath, "bench/math-reward.mjs", path, `${COPIES}`);
  return {
    ...table,
    "rollscore, first pass": figures(cases, first),
    [`rollscore, pass ${COPIES}`]: figures(cases, last),
  };
}

/** A fifth of the references, whose cases were not looked at while the verifier was written. */
function isHeldOut({ ground_truth }: Case): boolean {
  return createHash("sha256").update(ground_truth).digest().readUInt32BE(0) % 5 === 0;
}

function figures(cases: Case[], { verdicts, milliseconds, cpu }: Timing): Record<string, number> {
  const labelled = cases
    .map((item, index) => ({ ...item, verdict: verdicts[index] }))
    .filter(({ label }) => label !== null);
  const accuracy = (some: typeof labelled) =>
    round((100 * some.filter(({ label, verdict }) => label === verdict).length) / some.length, 2);
  return {
    "right %": accuracy(labelled),
    "held out %": accuracy(labelled.filter(isHeldOut)),
    "false accepts": labelled.filter(({ label, verdict }) => verdict && !label).length,
    "per CPU s": round(cases.length / cpu),
    "p99 ms": round(quantile(milliseconds, 0.99), 2),
    "worst ms": round(quantile(milliseconds, 1), 1),
  };
}

function print(table: Table): void {
  const peers = Object.entries(table).filter(([name]) => name.startsWith("Math-Verify"));
  const fastest = Math.max(...peers.map(([, row]) => row["per CPU s"] ?? 0));
  if (peers.length > 0)
    for (const row of Object.values(table)) row["x peer"] = round((row["per CPU s"] ?? 0) / fastest, 1);
  console.table(table);
}
