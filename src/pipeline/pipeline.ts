import {
  identity,
  type MonoTypeOperatorFunction,
  map,
  type Observable,
  type OperatorFunction,
  pipe,
  takeUntil,
  tap,
} from "rxjs";
import { configHashOf } from "../config/hash.js";
import type { RunSettings, Settings } from "../config/settings.js";
import { batchesOf } from "../io/read/batches.js";
import type { Input } from "../io/read/readers.js";
import type { Route } from "../model/assignment.js";
import type { Batch, Refused } from "../model/batch.js";
import type { Admitted, PoolLoad, Scoring } from "../model/events.js";
import type { CollectedGroup, Extent, FinishedGroup, OpenGroups } from "../model/group.js";
import type { Rejection } from "../model/rollout.js";
import type { ScoredRollout } from "../model/scored.js";
import { DEFAULT_RUN, Monitor } from "../telemetry/monitor.js";
import type { Tally } from "../telemetry/tally.js";
import { ConfigError } from "../util/errors.js";
import type { Log } from "../util/log.js";
import { type Executor, startExecutor } from "../workers/executor.js";
import { type AdmitOptions, admit } from "./admit.js";
import { type CollectOptions, collect } from "./collect.js";
import { Credits } from "./credits.js";
import { finish } from "./finish.js";
import { GroupWarnings } from "./group-warnings.js";
import { readOptions, referencesOf } from "./input.js";
import { resume, resumeGroups } from "./resume.js";
import { score } from "./score.js";

interface SourceTraits extends Pick<AdmitOptions, "pushingBack"> {
  live: boolean;
  /** How many rollouts may wait for other processes, for a source that bounds its own memory. */
  leastAhead?: number;
}

/**
 * The stages, set up from one configuration, for one stream of rollouts:
 *
 *     pipeline.admit(inputs).pipe(pipeline.score(onRejected), pipeline.collect(), pipeline.finish())
 */
export class Pipeline {
  readonly settings: RunSettings;
  readonly monitor: Monitor;
  readonly tally: Tally;
  readonly credits: Credits;
  readonly executor: Executor;
  open: OpenGroups = { count: 0, bytes: 0, find: () => undefined, oldest: () => undefined, postpone() {} };
  /** Whether the input comes in its own time. If not, groups come out in order. `collect` reads it. */
  live = false;
  readonly #log: Log;
  #leastAhead = 0;

  static async start(settings: Settings, log: Log): Promise<Pipeline> {
    const { scoring, python, estimator, metrics } = settings;
    const plan = { ...settings.plan, references: await referencesOf(settings) };
    const executor = await startExecutor(plan, { workers: scoring.workers, maxBytes: scoring.memory, python, log });
    if (executor.resumer?.requiresGroups && estimator === undefined && plan.explain === undefined) {
      await executor.close();
      throw new ConfigError("the estimator none forms no groups, so it cannot go with a reward of group scope");
    }
    const monitor = new Monitor(plan.rubrics, metrics.reward_buckets, () => loadOf(executor));
    executor.judges.onEvent = (event) => monitor.addJudging(event);
    // One batch on each worker and one waiting for it. A stuck worker pins only its own.
    const withHash = { ...settings, configHash: configHashOf(settings, executor.sources) };
    return new Pipeline(withHash, executor, monitor, DEFAULT_RUN, 2 * scoring.workers + 1, log);
  }

  private constructor(
    settings: RunSettings,
    executor: Executor,
    monitor: Monitor,
    run: string,
    credits: number,
    log: Log,
  ) {
    this.#log = log;
    this.settings = settings;
    this.executor = executor;
    this.monitor = monitor;
    this.tally = monitor.tallyOf(run);
    this.credits = new Credits(credits);
  }

  /** Without an estimator, only a function of lists needs them. */
  get formsGroups(): boolean {
    return this.settings.estimator !== undefined || this.executor.resumer?.takesAnyList === true;
  }

  /** How much input a batch should hold now. */
  get batchBytes(): number {
    const { pool, resumer } = this.executor;
    return this.#leastAhead > 0
      ? pool.batchSize.bytes
      : Math.min(pool.batchSize.bytes, resumer?.batchBytes ?? Number.POSITIVE_INFINITY);
  }

  /** The stages for one more stream, on the same threads. It has credits of its own, so neither holds up the other. */
  branch(run: string): Pipeline {
    // No batch is cut until a worker is free for it, so that it gathers all that comes meanwhile.
    return new Pipeline(this.settings, this.executor, this.monitor, run, this.settings.scoring.workers, this.#log);
  }

  admit(inputs: readonly Input[]): Observable<Admitted> {
    const pace = { batchBytes: () => this.batchBytes, stop: this.credits.closed };
    const source = batchesOf(inputs, { ...readOptions(this.settings), ...pace });
    const live = inputs.some((input) => input.live);
    return this.admitBatches(source, { live });
  }

  admitBatches(source: AsyncIterable<Batch | Refused>, traits: SourceTraits): Observable<Admitted> {
    const { live, pushingBack, leastAhead = 0 } = traits;
    this.live = live;
    this.#leastAhead = leastAhead;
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
    const { pool, resumer, judges } = this.executor;
    return pipe(
      score(pool, this.credits),
      sift,
      resumer ? resume({ resumer, credits: this.credits, leastAhead: this.#leastAhead }) : identity,
      takeUntil(judges.failure),
      tap((event) => {
        this.tally.addScoring(event);
        if (event.type === "refused") onRejected(event.rejection);
        else if (event.type === "assigned") for (const rejection of event.assignment.rejections) onRejected(rejection);
      }),
    );
  }

  collect(options: Pick<CollectOptions, "guarded" | "memos"> = {}): OperatorFunction<Scoring, CollectedGroup[]> {
    const { group } = this.settings;
    const { resumer } = this.executor;
    const shared = { credits: this.credits, ordered: !this.live, alone: !this.formsGroups };
    const collected = collect({
      ...shared,
      size: group.size,
      timeoutMs: group.timeout,
      lateWindowMs: group.late_window,
      maxOpen: group.max_open,
      maxBytes: group.max_bytes,
      warnings: new GroupWarnings(this.#log),
      ...options,
      watch: (open) => {
        this.open = open;
        this.tally.open.add(open);
      },
    });
    if (!resumer?.needsGroups) return collected;
    const scoreGroup = (group: CollectedGroup) =>
      this.scoreGroup(group.members, () => group.route, group.late || shared.alone ? "part" : "group");
    return pipe(
      collected,
      resumeGroups(scoreGroup, { ...shared, resumer, leastAhead: this.#leastAhead }),
      takeUntil(this.executor.judges.failure),
    );
  }

  /** Runs the terms that need a group, on members that wait for any. They share a rubric, but perhaps not a task. */
  async scoreGroup(
    members: ScoredRollout[],
    routeAt: (seat: number) => Route,
    extent: Extent,
  ): Promise<ScoredRollout[]> {
    const { resumer } = this.executor;
    if (resumer === undefined || !members.some(({ partial }) => partial)) return members;
    const scored = await resumer.resumeGroup(members, routeAt(0), extent);
    for (const [seat, rollout] of scored.entries()) {
      if (members[seat]?.partial) this.tally.addScored([rollout], routeAt(seat));
    }
    return scored;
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
    return this.executor.close();
  }
}

/** Where other processes do the scoring, they are the workers whose use matters. */
function loadOf({ pool, resumer }: Executor): PoolLoad {
  const threads = pool.load();
  if (resumer === undefined) return threads;
  const { processes, busySeconds, rollouts } = resumer.load;
  const workers = Math.max(threads.workers, processes);
  return {
    ...threads,
    workers,
    busySeconds: Math.max(threads.busySeconds, busySeconds),
    rollouts: threads.rollouts + rollouts,
  };
}
