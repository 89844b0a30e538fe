// The worker's side of Comlink, and the logging that goes over it.
import { MessageChannel, parentPort } from "node:worker_threads";
import { type Endpoint, type Remote, wrap } from "comlink";
import { clip } from "../../util/errors.js";
import type { MainServices, WorkerMessage } from "./protocol.js";

/** A function that prints without ever returning must not fill the main thread's memory. */
const MAX_UNSENT = 2000;
const MAX_MESSAGE = 16_384;

let host: Remote<MainServices> | undefined;
let unsent = 0;
let dropped = 0;
let lastSent: Promise<void> | undefined;

export function services(): Remote<MainServices> {
  host ??= connect();
  return host;
}

function connect(): Remote<MainServices> {
  const { port1, port2 } = new MessageChannel();
  parentPort?.postMessage({ rollscore: "host", port: port2 } satisfies WorkerMessage, [port2]);
  // Comlink's Node adapter fails to type-check under nodenext, and a MessagePort needs none.
  return wrap<MainServices>(port1 as unknown as Endpoint);
}

export function log(level: "info" | "warn", message: string): void {
  if (unsent >= MAX_UNSENT) {
    dropped++;
    return;
  }
  unsent++;
  lastSent = services()
    .log(level, clip(message, MAX_MESSAGE))
    .then(() => {
      if (--unsent > 0 || dropped === 0) return;
      log("warn", `${dropped} more messages from a reward function were dropped`);
      dropped = 0;
    });
}

/** Waits, if more than `most` messages are on their way, until all have been logged. */
export async function logged(most = 0): Promise<void> {
  while (unsent > most) await lastSent;
}

/** Sends what this thread prints to the log, because standard output carries data alone. */
export function captureOutput(): void {
  const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    log("info", (typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()).trimEnd());
    const done = rest.at(-1);
    if (typeof done === "function") queueMicrotask(() => done());
    return true;
  };
  process.stdout.write = write;
  process.stderr.write = write;
}
