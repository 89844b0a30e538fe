// `serve --nats`: keeps nothing itself. Uploads go to the workers' partitions, and groups are read back from NATS.
import { setTimeout as sleep } from "node:timers/promises";
import type { RunSettings } from "../../config/settings.js";
import type { RunContext, RunStore, Storage } from "../../runs/store.js";
import type { Log } from "../../util/log.js";
import { runToken, unlessOutrun } from "./broker.js";
import { type Deployment, joinDeployment } from "./deployment.js";
import { Leases } from "./leases.js";
import { GONE_BACK, lastRollback } from "./rollback.js";
import { NatsRunStore, type Site } from "./run-store.js";
import { Subject } from "./subject.js";

const TICK_MS = 500;
/** Each server numbers rollouts from a multiple of this, so that default ids differ over servers and restarts. */
const POSITIONS_EACH = 1e11;

export async function onNats(settings: RunSettings, log: Log): Promise<Storage> {
  const deployment = await joinDeployment(settings, log);
  const leases = await Leases.of(deployment.broker, "server");
  const number = await deployment.broker.whileStarting(() => takeNumber(deployment));
  return new NatsStorage(deployment, leases, number * POSITIONS_EACH, log);
}

class NatsStorage implements Storage, Site {
  readonly lasts = true;
  readonly runs = [];
  readonly deployment: Deployment;
  readonly failed: Promise<never>;
  backlogIsFull = false;
  readonly #leases: Leases;
  readonly #log: Log;
  readonly #stores = new Map<string, NatsRunStore>();
  #position: number;
  #closed = false;

  constructor(deployment: Deployment, leases: Leases, firstPosition: number, log: Log) {
    this.#log = log;
    this.deployment = deployment;
    this.failed = deployment.broker.failed;
    this.#leases = leases;
    this.#position = firstPosition;
    void this.#tend();
  }

  takePositions(count: number): number {
    this.#position += count;
    return this.#position - count;
  }

  trouble(): string | undefined {
    return this.deployment.broker.connected ? undefined : "there is no connection to NATS";
  }

  open(context: RunContext): RunStore {
    const store = new NatsRunStore(context, this);
    const forget = (): void => void (this.#stores.get(context.run) === store && this.#stores.delete(context.run));
    this.#stores.set(context.run, store);
    store.done.then(forget, forget);
    return store;
  }

  async close(): Promise<void> {
    const { broker } = this.deployment;
    this.#closed = true;
    if (broker.connected) await this.#leases.leave().catch((error) => broker.complain(error));
    await broker.close();
  }

  async #tend(): Promise<void> {
    const { broker } = this.deployment;
    for (let wasUnattended = false; !this.#closed; await sleep(TICK_MS)) {
      const stores = [...this.#stores];
      try {
        // All servers must name the same store.
        if ((await lastRollback(broker)) !== this.deployment.rollback) return await broker.fail(GONE_BACK);
        await this.#leases.renew(stores.filter(([, { outbox }]) => outbox.full).map(([run]) => runToken(run)));
        const { bytes, subjects } = await broker.survey("input");
        this.backlogIsFull = bytes > broker.settings.max_backlog_bytes;
        const isUnattended = subjects.length > 0 && (await this.#leases.roll()).workers.length === 0;
        if (isUnattended && !wasUnattended) this.#log.warn("rollouts are waiting, and there is no rollscore worker");
        wasUnattended = isUnattended;
        await Promise.all(stores.map(([, store]) => store.tend()));
      } catch (error) {
        if (!this.#closed) broker.complain(error);
      }
    }
  }
}

/** How many servers have started before this one. */
async function takeNumber({ broker }: Deployment): Promise<number> {
  const subject = new Subject(broker, "facts", "servers");
  for (;;) {
    const last = await subject.last();
    const number = Number(last?.text ?? 0);
    const taken = await subject.put(`${number + 1}`, last?.sequence ?? 0).catch(unlessOutrun);
    if (taken !== undefined) return number % Math.floor(Number.MAX_SAFE_INTEGER / POSITIONS_EACH);
  }
}
