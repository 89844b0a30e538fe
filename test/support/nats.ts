import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { onTestFinished, vi } from "vitest";
import { folder, start } from "./command.js";
import { lacks } from "./data.js";

// Debian keeps it where only root's PATH looks.
const NATS =
  process.env.NATS_SERVER ?? (lacks("nats-server") || process.env.CI ? "/usr/sbin/nats-server" : "nats-server");
export const lacksNats = lacks(NATS);

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A nats-server with JetStream, which comes back with its port and its data after `kill`. */
export async function nats(config = "") {
  const port = await freePort();
  const path = folder({ "nats.conf": config });
  const args = ["-c", path("nats.conf"), "-a", "127.0.0.1", "-p", `${port}`, "-js", "-sd", path("data")];
  let child: ChildProcess;
  const up = async () => {
    let log = "";
    child = spawn(NATS, args, { stdio: ["ignore", "ignore", "pipe"] });
    child.stderr.on("data", (text) => (log += text));
    await vi.waitUntil(() => log.includes("Server is ready") || child.exitCode !== null, {
      timeout: 30_000,
      interval: 10,
    });
    if (child.exitCode !== null) throw new Error(log);
  };
  const kill = async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  };
  onTestFinished(kill);
  await up();
  const url = `nats://127.0.0.1:${port}`;
  const ask = async (question) => {
    const connection = await connect({ servers: url });
    return question((await jetstreamManager(connection)).streams).finally(() => connection.close());
  };
  /** How many messages one of rollscore's streams holds. */
  const messages = async (kind) => (await ask((streams) => streams.info(`rollscore-${kind}`))).state.messages;
  /** The next worker publishes the groups of the last checkpoint again, since it cannot know that they went out. */
  const groupsInLastCheckpoint = async () => {
    const last = await ask((streams) => streams.getMessage("rollscore-journal", { last_by_subj: "*.journal.notes.>" }));
    return last.string().trim().split("\n").length - 1;
  };
  /** Copies its disk. What it returns kills it, and puts the copies of some streams back, as a power cut might. */
  const snapshot = () => {
    const streams = path("data/jetstream/$G/streams");
    child.kill("SIGSTOP");
    cpSync(streams, path("copy"), { recursive: true });
    child.kill("SIGCONT");
    return async (kinds) => {
      await kill();
      for (const kind of kinds) {
        rmSync(`${streams}/rollscore-${kind}`, { recursive: true });
        cpSync(path(`copy/rollscore-${kind}`), `${streams}/rollscore-${kind}`, { recursive: true });
      }
    };
  };
  const empty = () => rmSync(path("data"), { recursive: true });
  return { url, port, up, kill, messages, groupsInLastCheckpoint, snapshot, empty };
}

/** For three servers that form a cluster. */
export async function clusterConfigs() {
  const ports = await Promise.all([0, 1, 2].map(freePort));
  const routes = ports.map((port) => `nats://127.0.0.1:${port}`);
  return ports.map(
    (port) => `server_name: s${port}\ncluster { name: c, listen: "127.0.0.1:${port}", routes: [${routes}] }`,
  );
}

export async function worker(...args) {
  const job = start(["worker", "--workers", "1", ...args]);
  await job.until(() => /working on \d+ of/.test(job.err) || job.child.exitCode !== null || job.child.signalCode);
  return Object.assign(job, { partitions: () => Number([...job.err.matchAll(/working on (\d+) of/g)].at(-1)?.[1]) });
}
