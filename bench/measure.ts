import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";

export const FLOOR = resolve("bench/floor.mjs");
export const PYTHON = process.env.PYTHON ?? "python3";
export const ROLLSCORE = resolve("dist/cli/main.js");

export interface Usage {
  cpu: number;
  mainCpu: number;
  peakMiB: number;
  wall: number;
}

/** Starts a Node program. Its output goes to a file descriptor, or else to `stdout`. */
export function measured(
  args: string[],
  output?: number,
): { stdin: Writable; stdout: Readable; usage: Promise<Usage> } {
  const started = performance.now();
  const child = spawn(process.execPath, ["--require", resolve("bench/usage.cjs"), ...args], {
    stdio: ["pipe", output ?? "pipe", "pipe", "pipe"],
  });
  const ended = Promise.all([once(child, "exit"), text(child.stderr as Readable), text(child.stdio[3] as Readable)]);
  const usage = ended.then(([[status], errors, report]) => {
    if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}: ${errors}`);
    return { ...JSON.parse(report), wall: (performance.now() - started) / 1000 };
  });
  return { stdin: child.stdin as Writable, stdout: child.stdout as Readable, usage };
}

export interface TreeUsage {
  cpu: number;
  wall: number;
  /** Wall time until the first line of output, or its end. */
  firstLine: number;
}

/** Runs any command to a file, and counts the CPU time of every process that it starts. */
export function wholeTree(command: string[], output: string, python = PYTHON): TreeUsage {
  return JSON.parse(
    execFileSync(python, ["bench/whole_tree.py", output, ...command], { encoding: "utf8", stdio: "pipe" }),
  );
}

export function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) count++;
  return count;
}

export function toLines(records: object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export function readLines<Item>(path: string): Item[] {
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Real rollouts, which are not part of the project. Says so where they are absent. */
export function outsideData<Item>(name: string): Item[] | undefined {
  const path = resolve(process.env.ROLLSCORE_DATA ?? "../shared/data", name);
  if (existsSync(path)) return readLines(path);
  console.log(`skipped: set ROLLSCORE_DATA to a folder that has ${name}`);
  return undefined;
}

const scratchFolder = mkdtempSync(join(tmpdir(), "rollscore-bench-"));
process.on("exit", () => rmSync(scratchFolder, { recursive: true }));

export function scratch(name: string): string {
  return join(scratchFolder, name);
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ?? Number.NaN;
}

export function round(value: number, digits = 0): number {
  return Number(value.toFixed(digits));
}
