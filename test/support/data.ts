import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

export const parseLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const toLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Outside data, which is not part of the project. Tests that need it are skipped where it is absent. */
export const outsidePath = (name) => resolve(process.env.ROLLSCORE_DATA ?? "../shared/data", name);

export function outsideData(name) {
  const path = outsidePath(name);
  return existsSync(path) ? parseLines(readFileSync(path, "utf8")) : undefined;
}

/** Whether to skip a test for want of a program. In CI it runs anyway, and fails. */
export const lacks = (program) => !process.env.CI && spawnSync(program, ["--version"]).error !== undefined;
