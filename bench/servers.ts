import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import type { Outcome } from "./load.js";

export interface Server {
  port: number;
  cpuSeconds(): number;
  stop(): Promise<unknown>;
}

const TICKS = 100;

/** Resolves once the program has said which port it is on. */
export async function started(args: string[], command = process.execPath): Promise<Server> {
  const child = spawn(command, args, { stdio: ["ignore", "inherit", "pipe"] });
  const port = await new Promise<number>((found, failed) => {
    let last = "";
    child.on("error", failed).on("close", () => failed(new Error(last)));
    createInterface(child.stderr).on("line", (line) => {
      const [, number] = /(?:listening|metrics|client connections) on \S+:(\d+)/.exec(line) ?? [];
      last = line;
      if (number !== undefined) found(Number(number));
    });
  });
  const cpuSeconds = (): number => {
    const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "latin1").split(" ").slice(13, 15);
    return (Number(user) + Number(system)) / TICKS;
  };
  return { port, cpuSeconds, stop: () => (child.kill("SIGTERM") ? once(child, "close") : Promise.resolve()) };
}

/** Follows the groups, and acknowledges them four times a second. */
export async function consume(port: number, onGroup: (line: string) => void): Promise<() => void> {
  const [groups] = (await once(get(`http://127.0.0.1:${port}/v1/groups`), "response")) as [IncomingMessage];
  let last: string | undefined;
  createInterface(groups).on("line", (line) => {
    last = line;
    onGroup(line);
  });
  const acknowledging = setInterval(() => {
    const body = last && JSON.stringify({ cursor: JSON.parse(last).cursor });
    if (body) void fetch(`http://127.0.0.1:${port}/v1/groups/ack`, { method: "POST", body });
  }, 250);
  return () => clearInterval(acknowledging);
}

export function rateOf({ statuses, sent, seconds }: Outcome, status: number): number {
  if (statuses[status] !== sent) throw new Error(`${sent} requests were answered ${JSON.stringify(statuses)}`);
  return sent / seconds;
}
