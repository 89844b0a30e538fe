import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";
import { parseLines, toLines } from "./data.js";

export const BIN = resolve("dist/cli/main.js");
export const fixture = (name) => resolve("test/fixtures", name);

/** A folder with the given files, removed after the test. Returns a function from a name to its path. */
export function folder(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "rollscore-test-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content as string);
  }
  return (name = "") => join(root, name);
}

export function start(args, { collect = true, entry = BIN } = {}) {
  const child = spawn(process.execPath, [entry, ...args]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const job = {
    child,
    out: "",
    err: "",
    exited: new Promise((done) => child.on("close", done)),
    send: (...records) => child.stdin.write(toLines(records)),
    rows: () => parseLines(job.out.slice(0, job.out.lastIndexOf("\n") + 1)),
    until: (holds) => vi.waitUntil(holds, { timeout: 40_000, interval: 5 }),
    untilRows: (count) => job.until(() => job.rows().length >= count),
  };
  if (collect) child.stdout.setEncoding("utf8").on("data", (text) => (job.out += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (job.err += text));
  child.stdin.on("error", () => {});
  return job;
}

export async function run(args, input: string | Buffer | object[] = "") {
  const job = start(args);
  job.child.stdin.end(Array.isArray(input) ? toLines(input) : input);
  const status = await job.exited;
  return {
    status,
    out: job.out,
    err: job.err,
    get rows() {
      return job.rows();
    },
  };
}

export const byId = (rows) => Object.fromEntries(rows.map((row) => [row.id, row]));
