// The connection to NATS, and the streams of one deployment.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  JsHeaders,
  jetstream,
  jetstreamManager,
} from "@nats-io/jetstream";
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  headers,
  type NatsConnection,
  nanos,
  nkeyAuthenticator,
  TimeoutError,
} from "@nats-io/transport-node";
import type { Settings } from "../config/settings.js";
import { ConfigError, messageOf } from "../core/errors.js";
import { type Log, occasionally } from "../core/log.js";

/**
 * - `KIND.end`: a message that is never purged, in the first three.
 * - `input.PARTITION.RUN`: entries, until their groups are stored.
 * - `journal.notes.PARTITION.RUN` and `journal.archives.PARTITION.RUN`.
 * - `groups.RUN`: finished groups, until they are acknowledged.
 * - `facts.…`: the latest value of each.
 * - `leases.…`: the same, and each expires unless it is renewed.
 */
export type StreamKind = "input" | "journal" | "groups" | "facts" | "leases";

export interface Survey {
  bytes: number;
  /** The tokens after the kind, of each subject that has messages. */
  subjects: [tokens: string[], count: number][];
}

type NatsSettings = Settings["nats"];

const END = "end";
const TIMEOUT_MS = 3000;
const RETRY_MS = 250;
const MOST_PART_BYTES = 2 ** 19;
const HEADER_BYTES = 1024;
const TEMPORARILY_UNAVAILABLE = 10008;

export class Broker {
  readonly settings: NatsSettings;
  readonly client: JetStreamClient;
  readonly manager: JetStreamManager;
  /** Rejects if the connection ends for good, as when credentials are revoked. */
  readonly failed: Promise<never>;
  connected = true;
  readonly #connection: NatsConnection;
  readonly #log: Log;
  readonly #mayLog = occasionally(1);
  #reason: string | undefined;
  /** Is awaited after a reconnection, before `connected` is true again. */
  onReconnect = async (): Promise<void> => {};

  /** Rejects with a `ConfigError`. */
  static async connect(settings: NatsSettings, log: Log): Promise<Broker> {
    try {
      const connection = await connect(connectionOptions(settings));
      const manager = await jetstreamManager(connection, { timeout: TIMEOUT_MS, checkAPI: false });
      const broker = new Broker(settings, connection, manager, log);
      await broker.#addStreams();
      return broker;
    } catch (error) {
      const where = settings.url?.replaceAll(/[^/,]*@/g, "");
      throw new ConfigError(`cannot use NATS JetStream at ${where}: ${messageOf(error)}`);
    }
  }

  private constructor(settings: NatsSettings, connection: NatsConnection, manager: JetStreamManager, log: Log) {
    this.settings = settings;
    this.client = jetstream(connection, { timeout: TIMEOUT_MS });
    this.manager = manager;
    this.#connection = connection;
    this.#log = log;
    this.failed = connection.closed().then((error) => {
      throw new Error(
        this.#reason ?? `the connection to NATS has ended: ${error ? messageOf(error) : "it was closed"}`,
      );
    });
    this.failed.catch(() => {});
    void this.#watch();
  }

  /** The most that one message carries. */
  get partBytes(): number {
    return Math.min((this.#connection.info?.max_payload ?? MOST_PART_BYTES) - HEADER_BYTES, MOST_PART_BYTES);
  }

  stream(kind: StreamKind): string {
    return `${this.settings.name}-${kind}`;
  }

  subject(kind: StreamKind, ...tokens: (string | number)[]): string {
    return [this.settings.name, kind, ...tokens].join(".");
  }

  async survey(kind: StreamKind): Promise<Survey> {
    const { state } = await this.manager.streams.info(this.stream(kind), { subjects_filter: ">" });
    const subjects = Object.entries(state.subjects ?? {}).filter(([subject]) => subject !== this.subject(kind, END));
    return {
      bytes: state.bytes,
      subjects: subjects.map(([subject, count]) => [subject.split(".").slice(2), count]),
    };
  }

  /** Killed when a stream's last message has just been purged, nats-server 2.9 numbers the next from the start again. */
  async markEnd(kind: StreamKind): Promise<void> {
    const own = headers();
    own.set(JsHeaders.RollupHdr, JsHeaders.RollupValueSubject);
    await this.client.publish(this.subject(kind, END), "", { headers: own, retries: 0 });
  }

  /** Ends the connection, and with it the node. */
  fail(reason: string): Promise<void> {
    this.#reason ??= reason;
    return this.close();
  }

  /** Tries until it succeeds, loses a race, or is told to give up. */
  async insist<Value>(attempt: () => Promise<Value>, giveUp: (error: unknown) => boolean): Promise<Value> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (isOutrun(error) || giveUp(error) || this.#connection.isClosed()) throw error;
        this.complain(error);
        await sleep(RETRY_MS);
      }
    }
  }

  complain(error: unknown): void {
    if (this.connected && this.#mayLog())
      this.#log.warn(`a call to NATS failed, and is tried again: ${messageOf(error)}`);
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #addStreams(): Promise<void> {
    const purged = { allow_rollup_hdrs: true };
    const latestOnly = { max_msgs_per_subject: 1 };
    const kinds = {
      input: purged,
      journal: purged,
      groups: purged,
      facts: latestOnly,
      leases: { ...latestOnly, max_age: nanos(this.settings.lease) },
    };
    const deadline = performance.now() + 10 * TIMEOUT_MS;
    for (const [kind, own] of Object.entries(kinds) as [StreamKind, object][]) {
      const config = {
        name: this.stream(kind),
        subjects: [this.subject(kind, ">")],
        num_replicas: this.settings.replicas,
        ...own,
      };
      const add = () =>
        this.manager.streams.info(config.name).catch((error) => {
          if (!isMissing(error)) throw error;
          return this.manager.streams.add(config);
        });
      // Nodes that start together race to add them. A second refusal is meant.
      let refusals = 0;
      await this.insist(add, (error) => (!isLeaderless(error) && ++refusals > 4) || performance.now() > deadline);
    }
  }

  async #watch(): Promise<void> {
    for await (const { type } of this.#connection.status()) {
      if (type !== "disconnect" && type !== "reconnect") continue;
      if (type === "reconnect") await this.onReconnect();
      this.connected = type === "reconnect";
      if (this.connected) this.#log.info("connected to NATS again");
      else this.#log.warn("lost the connection to NATS; it is tried again");
    }
  }
}

/** Whether a write was refused because someone else has written since. */
export function isOutrun(error: unknown): boolean {
  return hasCode(error, JetStreamApiCodes.StreamWrongLastSequence);
}

export function isMissing(error: unknown): boolean {
  return hasCode(error, JetStreamApiCodes.StreamNotFound);
}

/** A cluster that has not yet elected a leader says so, or says nothing. */
function isLeaderless(error: unknown): boolean {
  return error instanceof TimeoutError || hasCode(error, TEMPORARILY_UNAVAILABLE);
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

/** A run's name may hold anything, and a subject's token may not. */
export function runToken(run: string): string {
  return Buffer.from(run).toString("base64url");
}

export function runOf(token: string): string {
  return Buffer.from(token, "base64url").toString();
}

function connectionOptions({ url = "", credentials, ca, certificate, key }: NatsSettings): ConnectionOptions {
  const servers = url.split(",").map((server) => new URL(server.includes("://") ? server : `nats://${server}`));
  const [{ username, password, protocol }] = servers as [URL];
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  const secret = credentials === undefined ? undefined : readFileSync(credentials);
  const files = {
    ...(ca && { caFile: ca }),
    ...(certificate && { certFile: certificate }),
    ...(key && { keyFile: key }),
  };
  return {
    servers: servers.map(({ host }) => host),
    ...(pass ? { user, pass } : user && { token: user }),
    ...(secret && {
      authenticator: secret.includes("JWT")
        ? credsAuthenticator(secret)
        : nkeyAuthenticator(Buffer.from(`${secret}`.trim())),
    }),
    ...((protocol === "tls:" || Object.keys(files).length > 0) && { tls: files }),
    name: "rollscore",
    maxReconnectAttempts: -1,
    reconnectTimeWait: RETRY_MS,
    pingInterval: 5000,
    // A stack for each request costs more than the request.
    noAsyncTraces: true,
  };
}
