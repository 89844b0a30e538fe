import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { killChildren } from "../workers/threads/children.js";

export const Exit = {
  finished: 0,
  unfinished: 1,
  /** Bad usage or configuration. */
  usage: 2,
  /** Finished, but input was rejected or nothing could be scored. */
  incomplete: 3,
} as const;

/** Node has this global, but TypeScript declares it only for browsers. */
declare const WebAssembly: { Memory: new (limits: { initial: number }) => object };

/** Kills its parent, unless the pipe from it closes first. */
const KILLER = `process.stdin.resume().on("close", () => process.exit());
setTimeout(() => process.kill(${process.pid}, "SIGKILL"), 2000);`;

const threads = new Set<number>();

/** Call it before any thread starts. */
export function trackThreads(): void {
  process.on("worker", (worker) => {
    const { threadId } = worker;
    threads.add(threadId);
    worker.once("exit", () => threads.delete(threadId));
  });
}

/** Like `process.exit`, which would wait for ever for a thread that is in native code. */
export function exit(status = process.exitCode): never {
  // Added last, so that the other listeners have cleaned up by then.
  if (threads.size > 0) process.once("exit", exitWithoutThreads);
  process.exit(status);
}

function exitWithoutThreads(status: number): void {
  for (const thread of threads) killChildren(thread);
  // Even C's exit() waits for native work on libuv's pool, and then only a signal ends the process.
  spawn(process.execPath, ["-e", KILLER], { stdio: ["pipe", "ignore", "ignore"], env: {} });
  // WASI's proc_exit is the one way from JavaScript to C's exit(). It is loaded late, since loading it warns.
  const { WASI }: typeof import("node:wasi") = createRequire(import.meta.url)("node:wasi");
  const wasi = new WASI({ version: "preview1", returnOnExit: false });
  wasi.initialize({ exports: { memory: new WebAssembly.Memory({ initial: 0 }) } });
  wasi.wasiImport.proc_exit(status);
}
