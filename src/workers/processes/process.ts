import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { closeSync, ftruncateSync, readFileSync, readSync, writeFileSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expose } from "comlink";
import { readLines } from "../../util/bytes.js";
import { ConfigError, codeOf, messageOf, unlessFails } from "../../util/errors.js";
import { stringifyExactly } from "../../util/json.js";
import type { Log } from "../../util/log.js";
import { unnamedFile } from "../../util/unnamed-file.js";
import { LOAD_LIMIT_MS } from "../threads/attempt.js";
import type { MainServices } from "../threads/protocol.js";
import { ipcEndpoint } from "./ipc.js";
import type { Load, Loaded } from "./protocol.js";

export interface Launch {
  command: string;
  args: string[];
  load: Load;
  log: Log;
  /** Only a Node host can reach them. */
  services?: MainServices | undefined;
}

/** How long a host gets to run its exit handlers. */
const EXIT_MS = 1000;
const MARK = "ROLLSCORE_HOST";
/** Output without a newline is logged once there is this much. */
const MAX_PARTIAL = 16_384;
const chunk = Buffer.allocUnsafe(2 ** 16);

/** One process that runs users' reward functions, in a process group of its own. */
export class HostProcess extends EventEmitter<{ lines: [string[]] }> {
  /** Rejects with a `ConfigError`. */
  readonly loaded: Promise<Exclude<Loaded, { error: string }>>;
  /** Says how it ended. */
  readonly exited: Promise<string>;
  readonly #child: ChildProcess;
  readonly #requests: Writable;
  readonly #drained: Promise<unknown>;
  #replyFile: number | undefined = openReplyFile();

  constructor({ command, args, load, log, services }: Launch) {
    super();
    const mark = randomUUID();
    const child = spawn(command, args, {
      env: { ...process.env, [MARK]: mark },
      stdio: ["ignore", "pipe", "pipe", "pipe", "pipe", this.#replyFile, ...(services ? ["ipc" as const] : [])],
      serialization: "advanced",
      detached: true,
    });
    const [, stdout, stderr, requests, replies] = child.stdio as [null, Readable, Readable, Writable, Readable];
    this.#child = child;
    if (services !== undefined) expose(services, ipcEndpoint(child));
    this.#requests = requests.on("error", () => {});
    for (const output of [stdout, stderr]) logOutput(output, log);
    readLines(replies, (lines) => {
      try {
        this.emit("lines", lines);
      } catch (error) {
        log.error(`a reward's process sent what cannot be read: ${messageOf(error)}`);
        this.kill();
      }
    });
    this.#drained = new Promise((closed) => child.on("close", closed));

    const reaper = child.pid === undefined ? undefined : reaperOf(child.pid, mark);
    this.exited = new Promise<string>((resolve) => {
      child.on("exit", (status, signal) =>
        resolve(signal ? `was killed by ${signal}` : `exited with status ${status}`),
      );
      child.on("error", (error) =>
        resolve(codeOf(error) === "ENOENT" ? "was not found" : `failed: ${messageOf(error)}`),
      );
    }).finally(() => {
      this.kill();
      reaper?.stdin?.destroy();
    });
    // If memory runs out on the machine, the kernel should take this process rather than the trainer.
    unlessFails(() => writeFileSync(`/proc/${child.pid}/oom_score_adj`, "500"));
    this.loaded = this.#load(command, load);
  }

  get residentBytes(): number {
    const status = unlessFails(() => readFileSync(`/proc/${this.#child.pid}/status`, "latin1")) ?? "";
    return Number(/^RssAnon:\s+(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
  }

  send(data: string | Uint8Array): void {
    this.#requests.write(data);
  }

  /** The reply file from `position` on. */
  readReplyFile(position: number): Buffer {
    const parts: Buffer[] = [];
    for (
      let at = position, length = chunk.length;
      length === chunk.length && this.#replyFile !== undefined;
      at += length
    ) {
      length = readSync(this.#replyFile, chunk, 0, chunk.length, at);
      parts.push(Buffer.from(chunk.subarray(0, length)));
    }
    return Buffer.concat(parts);
  }

  clearReplyFile(): void {
    if (this.#replyFile !== undefined) ftruncateSync(this.#replyFile);
  }

  /** Ends it at once, with all that it started. */
  kill(): void {
    const { pid } = this.#child;
    if (pid !== undefined) unlessFails(() => process.kill(-pid, "SIGKILL"));
  }

  /** Asks it to end, and waits for what it has printed. */
  async close(): Promise<void> {
    if (this.#replyFile !== undefined) closeSync(this.#replyFile);
    this.#replyFile = undefined;
    this.#requests.end();
    const ended = await Promise.race([this.exited, sleep(EXIT_MS, undefined, { ref: false })]);
    if (ended === undefined) this.kill();
    await Promise.race([this.#drained, sleep(EXIT_MS, undefined, { ref: false })]);
    for (const stream of this.#child.stdio) stream?.destroy?.();
  }

  async #load(command: string, load: Load): Promise<Exclude<Loaded, { error: string }>> {
    this.send(`${stringifyExactly(load)}\n`);
    const reply = await Promise.race<Loaded>([
      new Promise((resolve) => this.once("lines", ([line = ""]) => resolve(JSON.parse(line)))),
      this.exited.then((how) => ({ error: `the rewards failed to load: ${command} ${how}` })),
      sleep(
        LOAD_LIMIT_MS,
        { error: `the rewards failed to load: not done in ${LOAD_LIMIT_MS / 1000} s` },
        { ref: false },
      ),
    ]);
    if (!("error" in reply)) return reply;
    await this.close();
    throw new ConfigError(reply.error);
  }
}

function logOutput(output: Readable, log: Log): void {
  let partial = "";
  const flush = (length: number): void => {
    if (length > 0) log.info(partial.slice(0, length).trimEnd());
    partial = partial.slice(length);
  };
  output.setEncoding("utf8").on("data", (text: string) => {
    partial += text;
    flush(partial.lastIndexOf("\n") + 1);
    if (partial.length > MAX_PARTIAL) flush(partial.length);
  });
  output.on("end", () => flush(partial.length));
}

function openReplyFile(): number {
  // Writes to a file system in memory cost half as much.
  return unlessFails(() => unnamedFile("/dev/shm")) ?? unnamedFile();
}

/**
 * A shell that kills a process group once our end of its input closes, which happens even if we are killed. On Linux it
 * also finds those that have left the group, by the mark in their environment.
 */
function reaperOf(group: number, mark: string): ChildProcess {
  const script = 'read -r _; kill -s KILL -- "-$1"; kill -s KILL $(grep -lasF "$2" /proc/[0-9]*/environ | cut -d/ -f3)';
  const reaper = spawn("/bin/sh", ["-c", script, "reaper", `${group}`, `${MARK}=${mark}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return reaper.on("error", () => {});
}
