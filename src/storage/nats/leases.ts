import { randomUUID } from "node:crypto";
import { nanos } from "@nats-io/transport-node";
import { type Broker, unlessOutrun } from "./broker.js";
import { Subject } from "./subject.js";

/** JetStream drops a lease that is not renewed. A node renews this many times in that time. */
const RENEWALS = 4;

/** Who is there, by the leases that have not expired. */
export interface Roll {
  workers: string[];
  taken: Set<number>;
  /** The tokens of the runs whose producers are being turned away. */
  heldUp: Set<string>;
}

/** One node's leases: on its own presence, and on partitions. They spread the work; a journal's checkpoints keep it safe. */
export class Leases {
  readonly id = randomUUID();
  readonly #broker: Broker;
  readonly #presence: Subject;
  /** The sequence number of each partition's lease. */
  readonly #held = new Map<number, number>();
  readonly #renewEveryMs: number;
  #renewedAt = Number.NEGATIVE_INFINITY;

  /** The node that made the stream has set how long leases last. */
  static async of(broker: Broker, role: "worker" | "server"): Promise<Leases> {
    const { config } = await broker.whileStarting(() => broker.manager.streams.info(broker.stream("leases")));
    const leases = new Leases(broker, role, config.max_age / nanos(1));
    await broker.whileStarting(() => leases.renew());
    return leases;
  }

  private constructor(broker: Broker, role: string, lastsMs: number) {
    this.#broker = broker;
    this.#presence = new Subject(broker, "leases", role, this.id);
    this.#renewEveryMs = lastsMs / RENEWALS;
  }

  get partitions(): number[] {
    return [...this.#held.keys()];
  }

  async roll(): Promise<Roll> {
    const { subjects } = await this.#broker.survey("leases");
    const named = (wanted: string) => subjects.flatMap(([[kind, name = ""]]) => (kind === wanted ? [name] : []));
    return {
      workers: named("worker").sort(),
      taken: new Set(named("partition").map(Number)),
      heldUp: new Set(named("held-up")),
    };
  }

  /** If that is due. Any that another worker has taken are no longer among `partitions`. */
  async renew(heldUp: string[] = []): Promise<void> {
    const startedAt = performance.now();
    if (startedAt - this.#renewedAt < this.#renewEveryMs) return;
    await Promise.all([
      this.#presence.put(""),
      ...heldUp.map((run) => new Subject(this.#broker, "leases", "held-up", run).put("")),
      ...[...this.#held].map(([partition, sequence]) => this.#renewOne(partition, sequence)),
    ]);
    this.#renewedAt = startedAt;
  }

  async take(partition: number): Promise<void> {
    const sequence = await this.#subject(partition).put(this.id, 0).catch(unlessOutrun);
    if (sequence !== undefined) this.#held.set(partition, sequence);
  }

  async release(partition: number): Promise<void> {
    const sequence = this.#held.get(partition);
    this.#held.delete(partition);
    if (sequence !== undefined) await this.#subject(partition).dropBefore(sequence + 1);
  }

  async leave(): Promise<void> {
    await this.#presence.dropBefore(Number.MAX_SAFE_INTEGER);
    await Promise.all(this.partitions.map((partition) => this.release(partition)));
  }

  async #renewOne(partition: number, sequence: number): Promise<void> {
    const subject = this.#subject(partition);
    let renewed = await subject.put(this.id, sequence).catch(unlessOutrun);
    if (renewed === undefined) {
      // It may have expired while NATS was away, or the last renewal may have been stored without an answer.
      const last = await subject.last();
      if ((last?.text ?? this.id) === this.id)
        renewed = await subject.put(this.id, last?.sequence ?? 0).catch(unlessOutrun);
    }
    if (renewed === undefined) this.#held.delete(partition);
    else this.#held.set(partition, renewed);
  }

  #subject(partition: number): Subject {
    return new Subject(this.#broker, "leases", "partition", partition);
  }
}

/** How many partitions a worker should have, so that all are taken and no two differ by more than one. */
export function quotaOf(worker: string, workers: string[], partitions: number): number {
  const all = [...new Set([...workers, worker])].sort();
  return Math.floor(partitions / all.length) + Number(all.indexOf(worker) < partitions % all.length);
}
