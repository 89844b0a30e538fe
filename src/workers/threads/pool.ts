import { setTimeout as sleep } from "node:timers/promises";
import { type Endpoint, expose } from "comlink";
import { Piscina } from "piscina";
import { Observable } from "rxjs";
import { type Lines, sizeOf } from "../../model/batch.js";
import type { Assigned, PoolLoad, Scores } from "../../model/events.js";
import type { Plan } from "../../model/plan.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import { sumOf } from "../../util/lists.js";
import type { Log } from "../../util/log.js";
import { inPackage } from "../../util/paths.js";
import { atMost } from "../../util/time.js";
import { Watchdog } from "../../util/watchdog.js";
import type { RewardTraits } from "../where-terms-run.js";
import { Attempt, LOAD_LIMIT_MS, type WorkerLoss } from "./attempt.js";
import { BatchSize } from "./batch-size.js";
import { killChildren } from "./children.js";
import { BatchInFlight, type Job, job, partOf } from "./job.js";
import { Progress, Stage } from "./progress.js";
import type {
  MainServices,
  OrConfigError,
  RewardListing,
  WorkerMessage,
  WorkerResult,
  WorkerTask,
} from "./protocol.js";

interface PoolOptions {
  workers: number;
  log: Log;
  services: MainServices;
  /** Where lost workers are counted. */
  restarts: PoolLoad["restarts"];
}

const WORKER_FILE = inPackage("dist/bundles/worker.cjs");
const WATCH_MS = 20;
const LOADING_GRACE_MS = 2000;
const STOPPING_GRACE_MS = 1000;

/** Scores batches on Piscina's threads. It hands out a job only when a worker is free, so nothing queues behind a hang. */
export class Pool {
  readonly batchSize = new BatchSize();
  readonly #plan: Plan;
  readonly #options: PoolOptions;
  readonly #piscina: Piscina;
  readonly #batches = new Map<number, BatchInFlight>();
  readonly #waiting: Job[] = [];
  readonly #attempts = new Set<Attempt>();
  readonly #progresses: Progress[] = [];
  #busy = 0;
  /** Threads that have been started and have not yet loaded their rewards. */
  #loading: number;
  /** The time that ended attempts took. */
  #busyMs = 0;
  #nextBatch = 0;
  readonly #watchdog = new Watchdog(WATCH_MS, (elapsed) => this.#inspect(elapsed));

  constructor(plan: Plan, options: PoolOptions) {
    this.#plan = plan;
    this.#options = options;
    this.#loading = options.workers;
    this.#piscina = new Piscina({
      filename: WORKER_FILE,
      name: "score",
      workerData: plan,
      minThreads: options.workers,
      maxThreads: options.workers,
      // Blocking on atomics would freeze an idle worker's timers and its Comlink calls.
      atomics: "disabled",
      stricterFIFO: true,
      recordTiming: false,
    });
    this.#piscina.on("error", (error) => options.log.warn(`an idle worker was lost: ${messageOf(error)}`));
    this.#piscina.on("message", (message) => this.#receive(message));
  }

  load(): PoolLoad {
    const busyMs = this.#busyMs + sumOf(this.#attempts, ({ startedAt }) => performance.now() - startedAt);
    return {
      workers: this.#options.workers,
      busySeconds: busyMs / 1000,
      rollouts: sumOf(this.#batches.values(), ({ unscored }) => unscored),
      bytes: sumOf(this.#batches.values(), ({ lines }) => sizeOf(lines)),
      restarts: this.#options.restarts,
    };
  }

  /** For each term of each rubric. Rejects with a `ConfigError` if the plan's rewards cannot be loaded. */
  rewardTraits(): Promise<(RewardTraits | undefined)[][]> {
    return this.#ask("traits");
  }

  listRewards(): Promise<RewardListing[]> {
    return this.#ask("list");
  }

  /** Emits the assignment first, then every rollout's scores once, in any order, and completes. */
  run(lines: Lines): Observable<Assigned | Scores> {
    return new Observable((subscriber) => {
      const batch = new BatchInFlight(this.#nextBatch++, lines, subscriber);
      this.#batches.set(batch.id, batch);
      this.#waiting.push(job(batch));
      this.#dispatch();
      return () => this.#batches.delete(batch.id);
    });
  }

  async close(): Promise<void> {
    for (const batch of [...this.#batches.values()]) batch.subscriber.error(new Error("the pool was closed"));
    for (const { progress } of this.#attempts) killChildren(progress.thread);
    this.#watchdog.stop();
    // Stopping a thread while it links its modules can abort the whole process.
    const deadline = performance.now() + LOADING_GRACE_MS;
    while (this.#loading > 0 && performance.now() < deadline) await sleep(2);
    // A thread in native code stops only when that returns, which may be never.
    await atMost(STOPPING_GRACE_MS, this.#piscina.destroy());
  }

  async #ask<Value>(name: "traits" | "list"): Promise<Value> {
    const signal = AbortSignal.timeout(LOAD_LIMIT_MS);
    const reply: OrConfigError<Value> = await this.#piscina.run(undefined, { name, signal }).catch((error) => ({
      configError: `the rewards failed to load: ${signal.aborted ? `not done in ${LOAD_LIMIT_MS / 1000} s` : messageOf(error)}`,
    }));
    if ("configError" in reply) throw new ConfigError(reply.configError);
    return reply.value;
  }

  #receive(message: WorkerMessage | undefined): void {
    if (message?.rollscore === "assigned") this.#batches.get(message.batch)?.assign(message.assignment);
    else if (message?.rollscore === "loaded") this.#loading--;
    else if (message?.rollscore === "host") {
      expose(this.#options.services, message.port as unknown as Endpoint);
    }
  }

  #dispatch(): void {
    while (this.#busy < this.#options.workers) {
      const next = this.#waiting.shift();
      if (next === undefined) return;
      if (next.batch.subscriber.closed) continue;
      this.#busy++;
      void this.#work(next)
        .then((rest) => this.#waiting.unshift(...rest))
        .catch((error) => next.batch.fail(error))
        .finally(() => {
          this.#busy--;
          this.#dispatch();
        });
    }
  }

  /** Runs a job, and returns what is left of it. */
  async #work(job: Job): Promise<Job[]> {
    const { batch, faults } = job;
    const progress = this.#progresses.pop() ?? new Progress();
    const attempt = new Attempt(job, progress, this.#plan);
    const { signal } = attempt.abort;
    const task: WorkerTask = {
      batch: batch.id,
      lines: batch.lines,
      arrivedAt: batch.arrivedAt,
      progress: progress.memory,
      part: partOf(job),
      faults,
    };
    let overflow: WorkerResult;
    let loss: WorkerLoss | undefined;
    this.#attempts.add(attempt);
    this.#watchdog.start();
    try {
      overflow = await this.#piscina.run(task, { signal });
    } catch (error) {
      loss = signal.aborted ? signal.reason : { code: "crashed", message: messageOf(error) };
    }
    this.#attempts.delete(attempt);
    this.#busyMs += performance.now() - attempt.startedAt;

    // The assignment comes by another port, which may be a little behind.
    if (progress.stage === Stage.scoring) await batch.assigned;
    if (!signal.aborted) attempt.harvest(overflow);
    if (loss === undefined) {
      this.batchSize.record(batch, attempt.scored, performance.now() - attempt.startedAt);
      this.#progresses.push(progress);
      return attempt.rest();
    }
    // Its progress is not reused, since a thread that is being stopped may still write to it.
    if (batch.subscriber.closed) return [];
    this.#options.restarts[loss.code]++;
    this.#loading++;
    return attempt.restAfter(loss);
  }

  #inspect(elapsed: number): void {
    const now = performance.now();
    for (const attempt of this.#attempts) {
      if (now - attempt.startedAt < WATCH_MS) continue;
      attempt.harvest();
      const loss = attempt.overdue(elapsed);
      if (loss !== undefined) {
        attempt.abort.abort(loss);
        killChildren(attempt.progress.thread);
      } else if (this.#busy < this.#options.workers) {
        this.#waiting.unshift(...attempt.share(this.#options.workers));
        this.#dispatch();
      }
    }
    if (this.#attempts.size === 0) this.#watchdog.stop();
  }
}
