// What the routes share: the runs, the memory budget, and the way to stop.

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ServerSettings } from "../config/settings.js";
import type { Rejection } from "../model/rejection.js";
import type { Engine } from "../pipeline/engine.js";
import { shuttingDown } from "../runs/refusal.js";
import { Run } from "../runs/run.js";
import type { Storage } from "../runs/store.js";
import type { ServerLoad } from "../telemetry/metrics.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import { Counts } from "../telemetry/totals.js";
import { sumOf } from "../util/lists.js";
import { Budget } from "./budget.js";
import { badField, HttpError } from "./errors.js";

interface ServiceOptions {
  storage: Storage;
  /** Whether groups go to a file, and not to consumers. */
  writesFile: boolean;
  /** With `--record`, the page on what is recent, of one run or of all. It gives nothing if there is nothing yet. */
  report?: ((run: string | undefined) => Promise<Uint8Array | undefined>) | undefined;
  onRejected(rejection: Rejection): void;
}

const RUN_NAME = /^\P{Cc}{1,128}$/u;
/** On shutdown, how long a consumer may go without taking or acknowledging anything. */
const GRACE_MS = 2000;

export class Service {
  readonly engine: Engine;
  readonly settings: ServerSettings;
  readonly options: ServiceOptions;
  readonly budget: Budget;
  readonly responses = new Map<string, Counts<number>>();
  readonly fallbacks = new Counts<string>();
  /** Rejects if a run's pipeline fails, and never resolves. */
  readonly failed: Promise<never>;
  readonly #runs = new Map<string, Run>();
  readonly #draining = new AbortController();
  #ended = false;
  #fail = (_error: unknown): void => {};

  constructor(engine: Engine, options: ServiceOptions) {
    this.engine = engine;
    this.settings = engine.settings.server;
    this.options = options;
    this.budget = new Budget(this.settings.max_buffered_bytes);
    this.failed = new Promise((_, reject) => (this.#fail = reject));
    this.failed.catch(() => {});
    setMaxListeners(0, this.draining);
    for (const name of options.storage.runs) this.#open(name);
  }

  readonly load = (): ServerLoad => {
    const runs = [...this.#runs.values()];
    return {
      bufferedBytes: this.budget.used + sumOf(runs, ({ outbox }) => outbox.bytes),
      queuedRecords: sumOf(
        runs,
        ({ scoreRequests, store }) => scoreRequests.intake.queuedRecords + store.queuedRecords,
      ),
      unacknowledged: runs.map(({ name, outbox }) => [name, outbox.size]),
      responses: this.responses,
      fallbacks: this.fallbacks,
    };
  };

  /** Aborts when the server stops admitting. */
  get draining(): AbortSignal {
    return this.#draining.signal;
  }

  /** Why it should be sent nothing for now. */
  get trouble(): string | undefined {
    const failing = [...this.#runs.values()].find(({ unscored }) => unscored.overflowsNow);
    return failing
      ? `most of the latest rollouts of the run ${failing.name} were unscored`
      : this.options.storage.trouble?.();
  }

  has(name = DEFAULT_RUN): boolean {
    return this.#runs.has(name);
  }

  /** The run of that name, which begins when it is first named. */
  run(name = DEFAULT_RUN): Run {
    const run = this.#runs.get(name) ?? this.#begin(name);
    run.usedAt = performance.now();
    return run;
  }

  /**
   * Stops admitting, finishes what is in flight, and gives consumers the time to take what that leaves. Open groups
   * close once the requests that have begun are over, or have had `arrivalMs`.
   */
  async drain(arrivalMs: number): Promise<void> {
    this.#draining.abort();
    const deadline = performance.now() + arrivalMs;
    while (this.budget.requests > 0 && performance.now() < deadline) await sleep(10);
    this.#ended = true;
    const runs = [...this.#runs.values()];
    for (const run of runs) run.end();
    await Promise.all(runs.map((run) => run.done.then(() => this.#handOver(run))));
  }

  async #handOver({ name, outbox, hasConsumer }: Run): Promise<void> {
    if (this.options.storage.lasts) return;
    for (let progress = hasConsumer; progress && outbox.size > 0; ) {
      const { delivered } = outbox;
      progress = (await outbox.changed.next(GRACE_MS)) || outbox.delivered > delivered;
    }
    const lost = outbox.undelivered;
    if (lost > 0)
      this.engine.log.warn(`run ${name}: no consumer took the last ${lost} of its groups; -o FILE keeps them`);
  }

  #begin(name: string): Run {
    if (!RUN_NAME.test(name)) throw badField("run", "expected a name of 1 to 128 characters");
    if (this.#ended) throw shuttingDown();
    if (this.#runs.size >= this.settings.max_runs) this.#forgetOne();
    return this.#open(name);
  }

  #open(name: string): Run {
    const { storage, onRejected } = this.options;
    const run = new Run({ run: name, engine: this.engine, onRejected }, storage);
    run.done.catch(this.#fail);
    this.#runs.set(name, run);
    return run;
  }

  #forgetOne(): void {
    const run = [...this.#runs.values()].find(({ spent }) => spent);
    if (run === undefined) {
      throw new HttpError(429, `${this.#runs.size} runs are in use; see server.max_runs`, { field: "run" });
    }
    run.end(true);
    this.#runs.delete(run.name);
    this.engine.monitor.runs.delete(run.name);
  }
}
