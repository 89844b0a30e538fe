// The connection to NATS, and the streams of one deployment.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamClient,
  type JetStreamManager,
  type JetStreamPublishOptions,
  JsHeaders,
  jetstream,
  jetstreamManager,
  type StoredMsg,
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
import type { Settings } from "../../config/settings.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import { hashText } from "../../util/hash.js";
import { type Log, occasionally } from "../../util/log.js";

/**
 * - `KIND.end`: a message that is never purged, in the first three.
 * - `input.PARTITION.RUN`: entries, until their groups are stored.
 * - `journal.checkpoints.PARTITION.RUN` and `journal.archives.PARTITION.RUN`.
 * - `groups.RUN`: finished groups, until they are acknowledged.
 * - `facts.…`: the latest value of each.
 * - `leases.…`: the same, and each expires unless it is renewed.
 */
export type StreamKind = (typeof LASTING)[number] | "leases";
export const LASTING = ["input", "journal", "groups", "facts"] as const;

/** A sequence number in each stream that lasts. */
export type Sequences = Record<(typeof LASTING)[number], number>;

/** On each message: its writer's `seen`, as JSON, and `epoch`. */
export const SEEN_HEADER = "Rollscore-Seen";
export const EPOCH_HEADER = "Rollscore-Epoch";

export interface Survey {
  bytes: number;
  /** The tokens after the kind, of each subject that has messages. */
  subjects: [tokens: string[], count: number][];
}

type NatsSettings = Settings["nats"];

const END = "end";
const TIMEOUT_MS = 3000;
/** How long each step of starting waits for a new cluster to elect its leaders. */
const START_MS = 30_000;
const RETRY_MS = 250;
const MOST_PART_BYTES = 2 ** 19;
const HEADER_BYTES = 1024;
const NO_SUITABLE_PEERS = 10005;
const TEMPORARILY_UNAVAILABLE = 10008;

export class Broker {
  readonly settings: NatsSettings;
  readonly client: JetStreamClient;
  readonly manager: JetStreamManager;
  /** Rejects if the connection ends for good, as when credentials are revoked. */
  readonly failed: Promise<never>;
  /** The last message of each stream that this node has written or read. */
  readonly seen = noSequences();
  connected = true;
  disconnections = 0;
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

  /** Differs each time that a lone server starts. A cluster has none. */
  get epoch(): string | undefined {
    const { info } = this.#connection;
    return info?.jetstream && !info.cluster ? hashText(info.server_id).slice(0, 12) : undefined;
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

  lastMessage(kind: StreamKind, subject: string): Promise<StoredMsg | null> {
    return this.manager.streams.getMessage(this.stream(kind), { last_by_subj: subject });
  }

  /** After a reconnection, only `onReconnect` may read or write until it has found the streams whole. */
  requireConnection(): void {
    if (!this.connected) throw new Error("there is no connection");
  }

  see(kind: StreamKind, sequence: number): void {
    if (kind !== "leases") this.seen[kind] = Math.max(this.seen[kind], sequence);
  }

  /** Makes one try, and gives the message's sequence number. */
  async publish(
    kind: StreamKind,
    subject: string,
    payload: Uint8Array | string,
    options: Partial<JetStreamPublishOptions>,
  ): Promise<number> {
    this.requireConnection();
    const own = options.headers ?? headers();
    own.set(SEEN_HEADER, JSON.stringify(this.seen));
    own.set(EPOCH_HEADER, this.epoch ?? "");
    const { seq } = await this.client.publish(subject, payload, { ...options, headers: own, retries: 0 });
    this.see(kind, seq);
    return seq;
  }

  /** Killed when a stream's last message has just been purged, nats-server 2.9 numbers the next from the start again. */
  async markEnd(kind: StreamKind): Promise<void> {
    const own = headers();
    own.set(JsHeaders.RollupHdr, JsHeaders.RollupValueSubject);
    await this.publish(kind, this.subject(kind, END), "", { headers: own });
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

  /** For each step of starting, since a stream that has just been added answers nothing until it has a leader. */
  whileStarting<Value>(attempt: () => Promise<Value>, giveUp = isRefusal): Promise<Value> {
    const deadline = performance.now() + START_MS;
    return this.insist(attempt, (error) => giveUp(error) || performance.now() > deadline);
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
      await this.whileStarting(add, (error) => !isLeaderless(error) && ++refusals > 4);
    }
  }

  async #watch(): Promise<void> {
    for await (const { type } of this.#connection.status()) {
      if (type !== "disconnect" && type !== "reconnect") continue;
      if (type === "reconnect") await this.onReconnect();
      else this.disconnections++;
      if (this.#connection.isClosed()) return;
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

/** Newer clusters have a code of their own for a rival write that is still on its way. `insist` waits that out. */
export function unlessOutrun(error: unknown): undefined {
  if (!isOutrun(error) && !hasCode(error, JetStreamApiCodes.StreamWrongLastSequenceUnknown)) throw error;
}

/** Whether it is rollscore's own verdict, which no further try would change. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ConfigError;
}

export function isMissing(error: unknown): boolean {
  return hasCode(error, JetStreamApiCodes.StreamNotFound);
}

/** A cluster that has not yet elected a leader, or heard from all its servers, says so, or says nothing. */
function isLeaderless(error: unknown): boolean {
  return error instanceof TimeoutError || hasCode(error, TEMPORARILY_UNAVAILABLE) || hasCode(error, NO_SUITABLE_PEERS);
}

function hasCode(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

export function noSequences(): Sequences {
  return { input: 0, journal: 0, groups: 0, facts: 0 };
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
