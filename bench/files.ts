import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { finished } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { least, type RealRollout, repeated, toFile } from "./cpu.js";
import { countLines, measured, outsideData, PYTHON, ROLLSCORE, round, scratch, type Usage } from "./measure.js";

const ROUNDS = 5;
const LARGE_BYTES = 2e9;
const SCORE = [ROLLSCORE, "score", "--workers", "2"];

/** The same rollouts in each format, and the memory that a large Parquet file takes. pyarrow writes the tables. */
export async function files(): Promise<void> {
  if (spawnSync(PYTHON, ["-c", "import pyarrow"]).status !== 0) {
    console.log("skipped: set PYTHON to an interpreter that has pyarrow");
    return;
  }
  await formats();
  await largeParquet();
}

async function formats(): Promise<void> {
  const source = outsideData<RealRollout>("peers/gsm8k-rollouts.jsonl");
  if (source === undefined) return;
  const { path, count } = repeated(source, 200);
  execFileSync(PYTHON, ["bench/tables.py", path]);
  writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 1 }));
  writeFileSync(scratch("rollouts.json"), `[${readFileSync(path, "utf8").trim().replaceAll("\n", ",")}]`);
  const inputs = {
    "JSON Lines": path,
    Arrow: scratch("rollouts.arrow"),
    "Feather, lz4": scratch("rollouts.feather"),
    "Parquet, snappy": scratch("rollouts.parquet"),
    "JSON list": scratch("rollouts.json"),
    CSV: scratch("rollouts.csv"),
    "JSON Lines, gzip": `${path}.gz`,
    "JSON Lines, zstd": `${path}.zst`,
  };
  const score = (input: string): string[] => [...SCORE, input, "--reward", "gsm8k", "--group-size", "4"];
  const cases = [
    ...Object.entries(inputs).map(([name, input]) => ({ name, run: () => toFile(score(input), count) })),
    ...["arrow", "parquet"].map((format) => ({
      name: `JSON Lines to .${format}`,
      run: () => toFile([...score(path), "-o", scratch(`rows.${format}`)], 0),
    })),
  ].map((item) => ({ ...item, runs: [] as Usage[] }));
  for (let turn = 0; turn < ROUNDS; turn++) for (const { run, runs } of cases) runs.push(await run());

  const plain = least(cases[0]?.runs ?? []);
  console.log(`${count} rollouts, gsm8k`);
  const rows = cases.map(({ name, runs }) => [
    name,
    { ...figures(least(runs)), "x JSON Lines": round(least(runs).cpu / plain.cpu, 2) },
  ]);
  console.table(Object.fromEntries(rows));
  for (const input of Object.values(inputs)) rmSync(input);
}

async function largeParquet(): Promise<void> {
  const source = outsideData<RealRollout>("math/math-rollouts.jsonl");
  if (source === undefined) return;
  const count = Number(execFileSync(PYTHON, ["bench/tables.py", repeated(source, 1).path, String(LARGE_BYTES)]));
  const path = scratch("rollouts.parquet");
  const { stdout, usage } = measured([...SCORE, path, "--reward", "math", "--group-size", "8"]);
  let rows = 0;
  stdout.on("data", (bytes: Buffer) => {
    rows += countLines(bytes);
  });
  await finished(stdout);
  if (rows !== count) throw new Error(`${rows} rows for ${count} rollouts`);
  console.log(`${count} rollouts in ${round(statSync(path).size / 1e9, 2)} GB of Parquet, math`);
  console.table({ rollscore: figures(await usage) });
  rmSync(path);
}

function figures({ cpu, mainCpu, wall, peakMiB }: Usage): object {
  return {
    "CPU s": round(cpu, 2),
    "main thread s": round(mainCpu, 2),
    "wall s": round(wall, 2),
    "peak MiB": round(peakMiB),
  };
}
