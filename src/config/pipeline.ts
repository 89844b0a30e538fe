import { identity, type MonoTypeOperatorFunction, map, type Observable, type OperatorFunction, pipe, tap } from "rxjs";
import type { Admitted, Batch, CollectedGroup, FinishedGroup, Refused, Scoring } from "../core/batch.js";
import type { Log } from "../core/log.js";
import type { Rejection } from "../core/records.js";
import { jsonLines } from "../io/json-lines.js";
import type { Input } from "../io/readers.js";
import { type AdmitOptions, admit } from "../pipeline/admit.js";
import { collect } from "../pipeline/collect.js";
import { Credits } from "../pipeline/credits.js";
import { finish } from "../pipeline/finish.js";
import { score } from "../pipeline/score.js";
import { DEFAULT_RUN, Monitor } from "../telemetry/monitor.js";
import type { Tally } from "../telemetry/tally.js";
import { Pool } from "../workers/pool.js";
import type { Settings } from "./settings.js";

interface SourceTraits extends Pick<AdmitOptions, "pushingBack"> {
  live: boolean;
}

/**
 * The stages, set up from one configuration, for one stream of rollouts:
 *
 *     pipeline.admit(inputs).pipe(pipeline.score(onRejected), pipeline.collect(), pipeline.finish())
 */
export class Pipeline {
  readonly settings: Settings;
  readonly monitor: Monitor;
  readonly tally: Tally;
  readonly credits: Credits;
  readonly #pool: Pool;
  #live = false;

  static async start(settings: Settings, log: Log): Promise<Pipeline> {
    const pool = await Pool.start(settings.plan, { workers: settings.scoring.workers, log });
    const monitor = new Monitor(settings.plan.rubrics, settings.metrics.reward_buckets, () => pool.load());
    return new Pipeline(settings, pool, monitor, DEFAULT_RUN);
  }

  private constructor(settings: Settings, pool: Pool, monitor: Monitor, run: string) {
    this.settings = settings;
    this.#pool = pool;
    this.monitor = monitor;
    this.tally = monitor.tallyOf(run);
    // One batch on each worker and one waiting for it. A stuck worker pins only its own.
    this.credits = new Credits(2 * settings.scoring.workers + 1);
  }

  /** How much input a batch should hold now. */
  get batchBytes(): number {
    return this.#pool.batchSize.bytes;
  }

  /** The stages for one more stream, on the same threads. It has credits of its own, so neither holds up the other. */
  branch(run: string): Pipeline {
    return new Pipeline(this.settings, this.#pool, this.monitor, run);
  }

  admit(inputs: readonly Input[]): Observable<Admitted> {
    const { maxLineBytes } = this.settings.plan;
    const source = jsonLines(inputs, { batchBytes: () => this.batchBytes, maxLineBytes, stop: this.credits.closed });
    const live = inputs.some((input) => input.live);
    return this.admitBatches(source, { live });
  }

  admitBatches(source: AsyncIterable<Batch | Refused>, { live, pushingBack }: SourceTraits): Observable<Admitted> {
    this.#live = live;
    return admit(source, {
      credits: this.credits,
      tickMs: live ? Math.min(Math.max(this.settings.group.timeout / 20, 10), 1000) : undefined,
      pushingBack,
      onPause: (paused) => this.monitor.setPaused(this, paused),
    });
  }

  /** What `sift` takes out is not counted. */
  score(
    onRejected: (rejection: Rejection) => void,
    sift: MonoTypeOperatorFunction<Scoring> = identity,
  ): OperatorFunction<Admitted, Scoring> {
    return pipe(
      score(this.#pool, this.credits),
      sift,
      tap((event) => {
        this.tally.addScoring(event);
        if (event.type === "refused") onRejected(event.rejection);
        else if (event.type === "placed") for (const rejection of event.placement.rejections) onRejected(rejection);
      }),
    );
  }

  collect({ guarded = false } = {}): OperatorFunction<Scoring, CollectedGroup[]> {
    const { group, estimator } = this.settings;
    return collect({
      size: group.size,
      timeoutMs: group.timeout,
      lateWindowMs: group.late_window,
      maxOpen: group.max_open,
      maxBytes: group.max_bytes,
      ordered: !this.#live,
      credits: this.credits,
      guarded,
      watch: (open) => {
        this.tally.open = open;
      },
      alone: estimator === undefined,
    });
  }

  finish(onDropped?: (group: FinishedGroup) => void): OperatorFunction<CollectedGroup[], FinishedGroup[]> {
    const { estimator, estimatorOptions, plan, output } = this.settings;
    const count = (group: FinishedGroup): boolean => {
      const emitted = !(output.drop_flat && group.flat);
      this.tally.addGroup(group, emitted);
      if (!emitted) onDropped?.(group);
      return emitted;
    };
    return pipe(
      finish({ estimator, estimatorOptions, rubrics: plan.rubrics }),
      map((groups) => groups.filter(count)),
    );
  }

  close(): Promise<void> {
    this.credits.close();
    return this.#pool.close();
  }
}
