import { map, type Observable, type OperatorFunction, pipe, tap } from "rxjs";
import type { Admitted, CollectedGroup, FinishedGroup, Scoring } from "../core/batch.js";
import type { Log } from "../core/log.js";
import type { Rejection } from "../core/records.js";
import { jsonLines } from "../io/json-lines.js";
import type { Input } from "../io/readers.js";
import { admit } from "../pipeline/admit.js";
import { collect } from "../pipeline/collect.js";
import { Credits } from "../pipeline/credits.js";
import { finish } from "../pipeline/finish.js";
import { score } from "../pipeline/score.js";
import { Tally } from "../telemetry/tally.js";
import { Pool } from "../workers/pool.js";
import type { Settings } from "./settings.js";

/**
 * The stages, set up from one configuration, for one stream of rollouts:
 *
 *     pipeline.admit(inputs).pipe(pipeline.score(onRejected), pipeline.collect(), pipeline.finish())
 */
export class Pipeline {
  readonly credits: Credits;
  readonly tally: Tally;
  readonly #settings: Settings;
  readonly #pool: Pool;
  #live = false;

  static async start(settings: Settings, log: Log): Promise<Pipeline> {
    const tally = new Tally(settings.plan.rubrics, settings.metrics.reward_buckets);
    const { workers } = settings.scoring;
    const pool = await Pool.start(settings.plan, { workers, log, onRestart: (reason) => tally.restarts.add(reason) });
    return new Pipeline(settings, pool, tally);
  }

  private constructor(settings: Settings, pool: Pool, tally: Tally) {
    this.#settings = settings;
    this.#pool = pool;
    this.tally = tally;
    // One batch on each worker and one waiting for it. A stuck worker pins only its own.
    this.credits = new Credits(2 * settings.scoring.workers + 1);
  }

  admit(inputs: readonly Input[]): Observable<Admitted> {
    const { credits } = this;
    const { plan, group } = this.#settings;
    this.#live = inputs.some(({ live }) => live);
    const batchBytes = (): number => this.#pool.batchSize.bytes;
    const source = jsonLines(inputs, { batchBytes, maxLineBytes: plan.maxLineBytes, stop: credits.closed });
    return admit(source, {
      credits,
      tickMs: this.#live ? Math.min(Math.max(group.timeout / 20, 10), 1000) : undefined,
    });
  }

  score(onRejected: (rejection: Rejection) => void): OperatorFunction<Admitted, Scoring> {
    return pipe(
      score(this.#pool, this.credits),
      tap((event) => {
        this.tally.addScoring(event);
        if (event.type === "refused") onRejected(event.rejection);
        else if (event.type === "placed") for (const rejection of event.placement.rejections) onRejected(rejection);
      }),
    );
  }

  collect(): OperatorFunction<Scoring, CollectedGroup[]> {
    const { group, estimator } = this.#settings;
    return collect({
      size: group.size,
      timeoutMs: group.timeout,
      lateWindowMs: group.late_window,
      maxOpen: group.max_open,
      maxBytes: group.max_bytes,
      ordered: !this.#live,
      credits: this.credits,
      onOpenGroups: (count) => {
        this.tally.openGroups = count;
      },
      alone: estimator === undefined,
    });
  }

  finish(): OperatorFunction<CollectedGroup[], FinishedGroup[]> {
    const { estimator, estimatorOptions, plan, output } = this.#settings;
    const count = (group: FinishedGroup): boolean => {
      const emitted = !(output.drop_flat && group.flat);
      this.tally.addGroup(group, emitted);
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
