// A thread inside `execSync` cannot be stopped until its child ends, and would keep rollscore from exiting.

import { readdirSync, readFileSync } from "node:fs";
import { threadId } from "node:worker_threads";
import { unlessFails } from "../../util/errors.js";

const VARIABLE = "ROLLSCORE_WORKER";

/** Marks the processes that this thread starts, and theirs. Each thread has an environment of its own. */
export function markChildren(): void {
  process.env[VARIABLE] = `${process.pid}.${threadId}`;
}

/** Kills the processes that a worker marked. It finds them only on Linux. */
export function killChildren(thread: number): void {
  const mark = `${VARIABLE}=${process.pid}.${thread}\0`;
  for (const pid of unlessFails(() => readdirSync("/proc")) ?? []) {
    if (!/^\d+$/.test(pid)) continue;
    unlessFails(() => readFileSync(`/proc/${pid}/environ`).includes(mark) && process.kill(Number(pid), "SIGKILL"));
  }
}
