import { configHashOf } from "../config/hash.js";
import type { RunSettings, Settings } from "../config/settings.js";
import type { JudgeEvent } from "../model/judging.js";
import { Monitor } from "../telemetry/monitor.js";
import { ConfigError } from "../util/errors.js";
import type { Log } from "../util/log.js";
import type { Executor } from "../workers/executor.js";
import { startExecutor } from "../workers/executor.js";
import { referencesOf } from "./input.js";
/** The threads, the processes and the counts of one configuration. Any number of streams share them. */
export class Engine {
  readonly settings: RunSettings;
  readonly executor: Executor;
  readonly monitor: Monitor;
  readonly log: Log;

  /** Rejects with a `ConfigError` if the rewards or the references cannot be loaded. */
  static async start(settings: Settings, log: Log): Promise<Engine> {
    const { scoring, python, estimator, metrics } = settings;
    const plan = { ...settings.plan, references: await referencesOf(settings) };
    const monitor = new Monitor(plan.rubrics, metrics.reward_buckets);
    const onJudging = (event: JudgeEvent): void => monitor.addJudging(event);
    const executor = await startExecutor(plan, {
      workers: scoring.workers,
      processes: scoring.processes,
      maxBytes: scoring.memory,
      python,
      log,
      onJudging,
    });
    if (executor.resumer?.requiresGroups && estimator === undefined && plan.select === undefined) {
      await executor.close();
      throw new ConfigError("the estimator none forms no groups, so it cannot go with a reward of group scope");
    }
    for (const [at, { terms }] of plan.rubrics.entries()) {
      for (const [index, { name }] of terms.entries()) {
        const sandboxes = executor.traits[at]?.[index]?.sandboxes;
        if (sandboxes !== undefined) monitor.sandboxes.set(name, sandboxes);
      }
    }
    return new Engine({ ...settings, configHash: configHashOf(settings, executor.sources) }, executor, monitor, log);
  }

  private constructor(settings: RunSettings, executor: Executor, monitor: Monitor, log: Log) {
    this.settings = settings;
    this.executor = executor;
    this.monitor = monitor;
    this.log = log;
  }

  /** Without an estimator, only a function of lists needs them. */
  get formsGroups(): boolean {
    return this.settings.estimator !== undefined || this.executor.resumer?.takesAnyList === true;
  }

  /** How much input a batch for the threads should hold now. */
  get batchBytes(): number {
    return this.executor.pool.batchSize.bytes;
  }

  async close(): Promise<void> {
    await Promise.all([this.executor, ...this.monitor.observers].map((part) => part.close()));
  }
}
