// The entry point of a process that runs JavaScript and TypeScript rewards. protocol.ts says what it must do.
import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { writeSync } from "node:fs";
import { Socket } from "node:net";
import { wrap } from "comlink";
import { connectJudge } from "../../judge/ask.js";
import { describeError } from "../../rewards/result.js";
import { sandboxes } from "../../sandbox/sandboxes.js";
import { readLines } from "../../util/bytes.js";
import { messageOf } from "../../util/errors.js";
import { parseJson } from "../../util/json.js";
import type { Payload } from "../payload.js";
import type { MainServices } from "../threads/protocol.js";
import { ipcEndpoint } from "./ipc.js";
import { type HostedFunction, loadTerms } from "./node-terms.js";
import { type Load, type Loaded, MARK_BYTES, type Reply, YIELD_MS } from "./protocol.js";

type Call = [id: number, term: number, limitMs: number, payloads: Payload[]];

const REPLY_FILE = 5;
const HEARTBEAT_MS = 25;
/** However long other calls block the loop, a call ends within this many of its time-outs. */
const MOST_TIMEOUTS = 10;

const requests = new Socket({ fd: 3, writable: false }).on("end", () => sandboxes.close().then(() => process.exit()));
const replies = new Socket({ fd: 4, readable: false });
const services = wrap<MainServices>(ipcEndpoint(process));
const origin = new AsyncLocalStorage<Running>();
connectJudge(async (request) => {
  // A judge has its own time-outs, and a call must not pay for its queue.
  const call = origin.getStore();
  if (call !== undefined) call.untimed++;
  try {
    return await services.judge(request, call?.term ?? "");
  } finally {
    if (call !== undefined) call.untimed--;
  }
});
let functions: HostedFunction[] = [];
let onLine = (line: string): void => void load(parseJson(line) as unknown as Load);
readLines(requests, (lines) => {
  for (const line of lines) onLine(line);
});
for (const event of ["unhandledRejection", "uncaughtException"]) {
  process.on(event, (error) => console.error(`a reward function left an error behind: ${describeError(error)}`));
}

async function load(request: Load): Promise<void> {
  let reply: Loaded;
  try {
    functions = await loadTerms(request);
    reply = { terms: functions.map(({ traits }) => traits), rewards: [] };
  } catch (error) {
    reply = { error: messageOf(error) };
  }
  onLine = (role) => {
    onLine = JSON.parse(role) === "serial" ? serial() : concurrent();
  };
  replies.write(`${JSON.stringify(reply)}\n`);
}

async function answer([id, term, , payloads]: Call): Promise<Reply> {
  const started = performance.now();
  const results = await (functions[term] as HostedFunction).call(payloads);
  return [id, performance.now() - started, results];
}

function serial(): (line: string) => void {
  const batch: string[] = [];
  const work = async (lines: string[]): Promise<void> => {
    let last = performance.now();
    let position = writeSync(REPLY_FILE, "\n", 0);
    for (const line of lines) {
      const request = parseJson(line) as unknown as Call;
      const reply = await origin.run(runningOf(request), answer, request);
      const beforeWrite = performance.now();
      position += writeSync(REPLY_FILE, `${JSON.stringify(reply)}\n`, position);
      if (performance.now() - last > YIELD_MS) break;
      last = beforeWrite;
    }
    replies.write("\n");
  };
  return (line) => void (line === "" ? work(batch.splice(0)) : batch.push(line));
}

interface Running {
  id: number;
  term: string;
  /** How many things it waits for that have their own limits: requests to a judge, or a sandbox. */
  untimed: number;
  limitMs: number;
  startedAt: number;
  /** The time that other calls had held the loop for, by its start. Its own steps add to it. */
  excusedFrom: number;
}

function runningOf([id, term, limitMs]: Call): Running {
  const { name, traits } = functions[term] as HostedFunction;
  return { id, term: name, untimed: traits.sandboxes ? 1 : 0, limitMs, startedAt: 0, excusedFrom: 0 };
}

function concurrent(): (line: string) => void {
  const running = new Set<Running>();
  let [steps, busyMs, enteredAt] = [0, 0, 0];
  let current: Running | undefined;
  const enter = (call: Running | undefined): void => {
    if (call === undefined && current === undefined) return;
    const time = performance.now();
    if (current !== undefined) {
      busyMs += time - enteredAt;
      current.excusedFrom += time - enteredAt;
    }
    [current, enteredAt] = [call, time];
    mark(call?.id ?? -1);
  };
  const mark = (id: number): void => void writeSync(REPLY_FILE, `${++steps} ${id} `.padEnd(MARK_BYTES), 0);
  const restart = (call: Running): Running =>
    Object.assign(call, { startedAt: performance.now(), excusedFrom: busyMs });
  const finish = (call: Running, reply: Reply): void => {
    if (running.delete(call)) replies.write(`${JSON.stringify(reply)}\n`);
  };
  createHook({ before: () => enter(origin.getStore()), after: () => enter(undefined) }).enable();
  setInterval(() => {
    if (running.size > 0) mark(-1);
    for (const call of running) {
      if (call.untimed > 0) restart(call);
      const elapsed = performance.now() - call.startedAt;
      if (elapsed - (busyMs - call.excusedFrom) < call.limitMs && elapsed < MOST_TIMEOUTS * call.limitMs) continue;
      finish(call, [call.id, elapsed, { failed: "timeout", message: "" }]);
    }
  }, HEARTBEAT_MS);

  return (line) => {
    const request = parseJson(line) as unknown as Call;
    const call = runningOf(request);
    origin.run(call, () =>
      setImmediate(async () => {
        running.add(restart(call));
        finish(call, await answer(request));
      }),
    );
  };
}
