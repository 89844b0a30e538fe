// `rollscore worker`: takes its share of the partitions, and runs a shard for each run that has anything in one.
import { setTimeout as sleep } from "node:timers/promises";
import { firstValueFrom } from "rxjs";
import type { Rejection } from "../../model/rejection.js";
import type { Engine } from "../../pipeline/engine.js";
import { messageOf } from "../../util/errors.js";
import { isOutrun, runOf } from "./broker.js";
import type { Deployment } from "./deployment.js";
import { Leases, quotaOf, type Roll } from "./leases.js";
import { Shard } from "./shard.js";

interface WorkerOptions {
  deployment: Deployment;
  engine: Engine;
  onRejected(rejection: Rejection): void;
}

const TICK_MS = 200;
/** How long rollouts that have begun may take when their partition is handed over. */
const HANDOVER_MS = 10_000;

export class Worker {
  /** Rejects if a judge refuses for good, which no new shard would mend. */
  readonly failed: Promise<never>;
  readonly #options: WorkerOptions;
  readonly #leases: Leases;
  /** By partition, and by the token of the run. */
  readonly #shards = new Map<number, Map<string, Shard>>();
  /** The partitions that are being handed over, and whether their shards have stopped. */
  readonly #leaving = new Map<number, boolean>();
  #heldUp = new Set<string>();
  #inTouch = true;
  #reported = "";

  static async join(options: WorkerOptions): Promise<Worker> {
    return new Worker(options, await Leases.of(options.deployment.broker, "worker"));
  }

  private constructor(options: WorkerOptions, leases: Leases) {
    this.#options = options;
    this.#leases = leases;
    this.failed = firstValueFrom(options.engine.executor.judges.failure) as Promise<never>;
    this.failed.catch(() => {});
  }

  /** Works until told to stop, and then hands its partitions over. */
  async run(stop: AbortSignal): Promise<void> {
    const { broker } = this.#options.deployment;
    while (!stop.aborted || (this.#shards.size > 0 && this.#inTouch)) {
      try {
        await this.#tick(stop.aborted);
        this.#inTouch = true;
      } catch (error) {
        this.#inTouch = false;
        broker.complain(error);
      }
      await sleep(stop.aborted ? TICK_MS / 10 : TICK_MS);
    }
    if (this.#inTouch) await this.#leases.leave().catch((error) => broker.complain(error));
  }

  async #tick(stopping: boolean): Promise<void> {
    const leases = this.#leases;
    await leases.renew();
    for (const [partition, stopped] of this.#leaving) if (stopped) await leases.release(partition);
    const roll = await leases.roll();
    this.#heldUp = roll.heldUp;
    this.#dropLost();
    await this.#balance(roll, stopping ? 0 : quotaOf(leases.id, roll.workers, this.#options.deployment.partitions));
    await this.#openShards();
    const report = `${leases.partitions.length} of ${this.#options.deployment.partitions} partitions`;
    if (report !== this.#reported && !stopping) this.#options.engine.log.info(`working on ${report}`);
    this.#reported = report;
  }

  #dropLost(): void {
    for (const [partition, shards] of this.#shards) {
      if (this.#leases.partitions.includes(partition)) continue;
      for (const shard of shards.values()) shard.lose();
      this.#shards.delete(partition);
      this.#leaving.delete(partition);
    }
  }

  async #balance({ taken }: Roll, quota: number): Promise<void> {
    const staying = (): number[] => this.#leases.partitions.filter((partition) => !this.#leaving.has(partition));
    for (const partition of staying().slice(quota)) {
      const shards = [...(this.#shards.get(partition)?.values() ?? [])];
      this.#leaving.set(partition, false);
      void Promise.all(shards.map((shard) => shard.stop(HANDOVER_MS))).then(() => {
        if (this.#leaving.has(partition)) this.#leaving.set(partition, true);
      });
    }
    for (let partition = 0; partition < this.#options.deployment.partitions && staying().length < quota; partition++) {
      if (taken.has(partition) || this.#shards.has(partition)) continue;
      await this.#leases.take(partition);
      if (this.#leases.partitions.includes(partition)) this.#shards.set(partition, new Map());
    }
  }

  async #openShards(): Promise<void> {
    const { broker } = this.#options.deployment;
    const [input, journal] = await Promise.all([broker.survey("input"), broker.survey("journal")]);
    // A shard is also needed to drop what it remembers, in time.
    const remembering = journal.subjects.flatMap(([[kind, ...rest], count]) =>
      kind === "archives" || count > 1 ? [rest] : [],
    );
    const wanted = new Set([...input.subjects.map(([tokens]) => tokens), ...remembering].map(String));
    for (const name of wanted) {
      const [number, token = ""] = name.split(",");
      const [partition, shards] = [Number(number), this.#shards.get(Number(number))];
      if (shards?.has(token) === false && !this.#leaving.has(partition)) this.#open(partition, token, shards);
    }
    for (const [partition, shards] of this.#shards) {
      for (const [token, shard] of shards)
        if (shard.isIdle && !wanted.has(`${partition},${token}`)) void shard.stop(HANDOVER_MS);
    }
  }

  #open(partition: number, token: string, shards: Map<string, Shard>): void {
    const isHeldUp = (): boolean => !this.#inTouch || this.#heldUp.has(token);
    const shard = new Shard({ ...this.#options, partition, run: runOf(token), isHeldUp });
    shards.set(token, shard);
    void shard.done
      .catch((error) => {
        const why = isOutrun(error) ? "another worker has written to it" : messageOf(error);
        this.#options.engine.log.warn(`partition ${partition} stopped, and goes on from its journal: ${why}`);
      })
      .finally(() => shards.delete(token));
  }
}
