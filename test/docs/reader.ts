// Someone who follows a page, with a checkout, `rollscore` on the path and some files of their own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, onTestFinished, vi } from "vitest";
import { BIN, folder } from "../support/command.js";
import { parseLines, toLines } from "../support/data.js";

interface Service {
  command: RegExp;
  /** Shows that it has started. A server's captures its address. */
  ready: RegExp;
  /** The port that the docs give it, and the arguments that have it take a free one instead. */
  port?: [documented: string, flags: string];
  /** Starts it for a page that takes it for granted. */
  assumed?: string;
}

const LISTENING = /listening on http:\/\/([\d.:]+)[/\s]/;

/** Commands that go on running while the reader continues. */
const SERVICES: Service[] = [
  { command: /^rollscore serve /, ready: LISTENING, port: ["8377", "--port 0"] },
  { command: /^npm run demo/, ready: /simulated step 1: /, port: ["", "-- --port 0"] },
  { command: /^rollscore worker /, ready: /working on \d+ of/ },
  { command: /^rollscore score --follow /, ready: /"closed_by"/ },
  { command: /^node examples\/stand-in/, ready: LISTENING, port: ["8000", "0"], assumed: "node examples/stand-in.mjs" },
  {
    command: /^nats-server /,
    ready: /client connections on ([\d.:]+).*Server is ready/s,
    port: ["4222", "--addr 127.0.0.1 --port -1"],
    assumed: "nats-server --jetstream --store_dir jetstream/",
  },
];

const ADDRESS = /(?<=:\/\/)[^/\s"']+|127\.0\.0\.1:\d+/g;

/** What the docs and the help take to be the reader's own. */
function ownFiles(): Record<string, string | Uint8Array> {
  const rollouts: Record<string, string>[] = parseLines(readFileSync("examples/rollouts.jsonl", "utf8")).slice(0, 16);
  const columnData = Object.keys(rollouts[0] ?? {}).map((name) => ({ name, data: rollouts.map((row) => row[name]) }));
  const choices = [{ index: 0, message: { role: "assistant", content: "\\boxed{4}" } }];
  return {
    "rollouts.jsonl": toLines(rollouts),
    "rollout-dumps/1.jsonl": toLines(rollouts.map((rollout) => ({ ...rollout, step: 1, score: 1 }))),
    "dump.parquet": new Uint8Array(parquetWriteBuffer({ columnData })),
    "batch-output.jsonl.gz": gzipSync(toLines([{ custom_id: "q", response: { status_code: 200, body: { choices } } }])),
    "references.csv": "group,reference\nq,4\n",
    "prompts.jsonl": readFileSync("examples/prompts.jsonl"),
    "pairs.jsonl": readFileSync("examples/rubric-learning/pairs.jsonl"),
    "repositories/.keep": "",
  };
}

export class Reader {
  readonly #path = folder({ ...ownFiles(), "bin/rollscore": `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n` });
  /** From each documented address to that of the server which stands for it. */
  readonly #addresses = new Map<string, string>();

  constructor() {
    chmodSync(this.#path("bin/rollscore"), 0o755);
    for (const name of ["examples", "package.json"]) cpSync(name, this.#path(name), { recursive: true });
    for (const name of ["dist", "node_modules"]) symlinkSync(resolve(name), this.#path(name));
  }

  async save(name: string, text: string): Promise<void> {
    writeFileSync(this.#path(name), await this.#withOwnServers(text));
  }

  /** Gives what a terminal would show. The command must succeed or, if it is a service, start. */
  async run(documented: string): Promise<string> {
    const command = (await this.#withOwnServers(documented)).replace(/--metrics-port \d+/, "--metrics-port 0");
    const service = SERVICES.find((each) => each.command.test(command));
    const [port, flags = ""] = service?.port ?? [];
    const job = this.#start(`${command} ${flags}`);
    if (service === undefined) expect(await job.status, `${command}\n${job.output}`).toBe(0);
    else {
      await vi.waitUntil(() => job.ended || service.ready.test(job.output), { timeout: 40_000, interval: 10 });
      expect(job.ended, `${command}\n${job.output}`).toBe(false);
      const address = service.ready.exec(job.output)?.[1];
      if (address !== undefined) this.#addresses.set(`127.0.0.1:${port}`, address);
    }
    return job.output;
  }

  /** Any other address is an error, so that the test contacts only what it has started. */
  async #withOwnServers(text: string): Promise<string> {
    for (const [address] of text.matchAll(ADDRESS)) {
      if (this.#addresses.has(address)) continue;
      const assumed = SERVICES.find(({ port }) => address === `127.0.0.1:${port?.[0]}`)?.assumed;
      if (assumed === undefined) throw new Error(`nothing has been started at ${address}, for: ${text}`);
      await this.run(assumed);
    }
    return text.replace(ADDRESS, (address) => this.#addresses.get(address) ?? address);
  }

  #start(command: string): { output: string; ended: boolean; status: Promise<number | null> } {
    const child = spawn("bash", ["-o", "pipefail", "-c", `exec 2>&1; ${command}`], {
      cwd: this.#path(),
      stdio: ["ignore", "pipe", "inherit"],
      // A group of its own, so that what it starts can be ended with it.
      detached: true,
      // No key, address or proxy is inherited.
      env: {
        HOME: process.env.HOME,
        PATH: [this.#path("bin"), resolve("python/.venv/bin"), process.env.PATH, "/usr/sbin"].join(delimiter),
        // `npm start` would otherwise rebuild dist under the other tests.
        npm_config_ignore_scripts: "true",
        npm_config_loglevel: "error",
        npm_config_offline: "true",
        npm_config_update_notifier: "false",
      },
    });
    const job = { output: "", ended: false, status: once(child, "close").then(() => child.exitCode) };
    child.stdout.setEncoding("utf8").on("data", (text: string) => (job.output += text));
    child.on("exit", () => (job.ended = true));
    onTestFinished(async () => {
      if (!job.ended && child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
      await job.status;
    });
    return job;
  }
}
