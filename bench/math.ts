import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { findBoxes } from "../src/math/extract/boxes.js";
import { least, type RealRollout, repeated, toFile } from "./cpu.js";
import { outsideData, PYTHON, quantile, ROLLSCORE, round, scratch, toLines, type Usage } from "./measure.js";

const COPIES = 20;
const OTHER_SETS = ["choices", "gaokao", "odyssey", "physics", "suites"];

interface Case {
  prompt?: string;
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

  console.log("other people's labelled answers, all rows");
  console.table(Object.fromEntries(OTHER_SETS.flatMap((name) => otherSet(name, hasPeer))));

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

function output(command: string, ...args: string[]) {
  return JSON.parse(execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 28 }));
}

interface Labelled {
  prompt: string;
  completion: string;
  reference: string;
  label: boolean;
  /** Math-Verify's verdict, where the file records one. */
  math_verify?: boolean;
}

function otherSet(name: string, hasPeer: boolean): [string, Record<string, number>][] {
  const rows = outsideData<Labelled>(`verdicts/${name}.jsonl`);
  if (rows === undefined) return [];
  const cases = rows.map(({ prompt, completion, reference, label }) => ({
    prompt,
    response: completion,
    ground_truth: reference,
    label,
  }));
  const path = scratch(`${name}.jsonl`);
  writeFileSync(path, toLines(cases));
  const heldOut = ({ prompt, ground_truth }: Case): boolean => isInFifth(prompt + ground_truth);
  const verdicts: Record<string, boolean[] | undefined> = {
    rollscore: output(process.execPath, "bench/math-reward.mjs", path, "1")[0].verdicts,
    "Math-Verify": hasPeer
      ? output(PYTHON, "bench/math_verify_peer.py", path, "response", "letters").verdicts
      : undefined,
    "Math-Verify as recorded":
      rows[0]?.math_verify === undefined ? undefined : rows.map((row) => row.math_verify === true),
  };
  return Object.entries(verdicts).flatMap(([verifier, own]) =>
    own === undefined ? [] : [[`${name}, ${verifier}`, { rows: rows.length, ...accuracy(cases, own, heldOut) }]],
  );
}

function compared(cases: Case[], peerFields: string[]): Table {
  const path = scratch("cases.jsonl");
  const withBox = ({ response, ground_truth }: Case) => ({
    response,
    ground_truth,
    box: `\\boxed{${findBoxes(response).at(-1)?.content ?? ""}}`,
  });
  writeFileSync(path, toLines(cases.map(withBox)));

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

/** Picks the fifth of the cases that were not looked at while the verifier was written. */
function isInFifth(key: string): boolean {
  return createHash("sha256").update(key).digest().readUInt32BE(0) % 5 === 0;
}

function accuracy(cases: Case[], verdicts: boolean[], isHeldOut: (item: Case) => boolean): Record<string, number> {
  const labelled = cases
    .map((item, index) => ({ ...item, verdict: verdicts[index] }))
    .filter(({ label }) => label !== null);
  const share = (some: typeof labelled) =>
    round((100 * some.filter(({ label, verdict }) => label === verdict).length) / some.length, 2);
  return {
    "right %": share(labelled),
    "held out %": share(labelled.filter(isHeldOut)),
    "false accepts": labelled.filter(({ label, verdict }) => verdict && !label).length,
  };
}

function figures(cases: Case[], { verdicts, milliseconds, cpu }: Timing): Record<string, number> {
  return {
    ...accuracy(cases, verdicts, ({ ground_truth }) => isInFifth(ground_truth)),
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
