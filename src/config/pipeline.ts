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
import type {
  Admitted,
  Batch,
  CollectedGroup,
  FinishedGroup,
  OpenGroups,
  PoolLoad,
  Refused,
  Route,
  ScoredRollout,
  Scoring,
} from "../core/batch.js";
import { ConfigError } from "../core/errors.js";
import type { Log } from "../core/log.js";
import type { Rejection } from "../core/records.js";
import { type Hosts, startHosts } from "../hosts/hosts.js";
import { batchesOf } from "../io/batches.js";
import type { Input } from "../io/readers.js";
import { type AdmitOptions, admit } from "../pipeline/admit.js";
import { type CollectOptions, collect } from "../pipeline/collect.js";
import { Credits } from "../pipeline/credits.js";
import { finish } from "../pipeline/finish.js";
import { resume, resumeGroups } from "../pipeline/resume.js";
import { score } from "../pipeline/score.js";
import { DEFAULT_RUN, Monitor } from "../telemetry/monitor.js";
import type { Tally } from "../telemetry/tally.js";
import { readOptions, referencesOf } from "./input.js";
import type { Settings } from "./settings.js";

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
  readonly settings: Settings;
  readonly monitor: Monitor;
  readonly tally: Tally;
  readonly credits: Credits;
  readonly hosts: Hosts;
  open: OpenGroups = { count: 0, bytes: 0, find: () => undefined, oldest: () => undefined, postpone() {} };
  /** Whether the input comes in its own time. If not, groups come out in order. `collect` reads it. */
  live = false;
  #leastAhead = 0;

  static async start(settings: Settings, log: Log): Promise<Pipeline> {
    const { scoring, python, estimator, metrics } = settings;
    const plan = { ...settings.plan, references: await referencesOf(settings) };
    const hosts = await startHosts(plan, { workers: scoring.workers, maxBytes: scoring.memory, python, log });
    if (hosts.resumer?.needsGroups && estimator === undefined && plan.explain === undefined) {
      await hosts.close();
      throw new ConfigError("the estimator none forms no groups, so it cannot go with a reward of group scope");
    }
    const monitor = new Monitor(plan.rubrics, metrics.reward_buckets, () => loadOf(hosts));
    hosts.judges.onEvent = (event) => monitor.addJudging(event);
    // One batch on each worker and one waiting for it. A stuck worker pins only its own.
    return new Pipeline(settings, hosts, monitor, DEFAULT_RUN, 2 * scoring.workers + 1);
  }

  private constructor(settings: Settings, hosts: Hosts, monitor: Monitor, run: string, credits: number) {
    this.settings = settings;
    this.hosts = hosts;
    this.monitor = monitor;
    this.tally = monitor.tallyOf(run);
    this.credits = new Credits(credits);
  }

  /** How much input a batch should hold now. */
  get batchBytes(): number {
    const { pool, resumer } = this.hosts;
    return this.#leastAhead > 0
      ? pool.batchSize.bytes
      : Math.min(pool.batchSize.bytes, resumer?.batchBytes ?? Number.POSITIVE_INFINITY);
  }

  /** The stages for one more stream, on the same threads. It has credits of its own, so neither holds up the other. */
  branch(run: string): Pipeline {
    // No batch is cut until a worker is free for it, so that it gathers all that comes meanwhile.
    return new Pipeline(this.settings, this.hosts, this.monitor, run, this.settings.scoring.workers);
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
    const { pool, resumer, judges } = this.hosts;
    return pipe(
      score(pool, this.credits),
      sift,
      resumer ? resume({ resumer, credits: this.credits, leastAhead: this.#leastAhead }) : identity,
      takeUntil(judges.failure),
      tap((event) => {
        this.tally.addScoring(event);
        if (event.type === "refused") onRejected(event.rejection);
        else if (event.type === "placed") for (const rejection of event.placement.rejections) onRejected(rejection);
      }),
    );
  }

  collect(options: Pick<CollectOptions, "guarded" | "memos"> = {}): OperatorFunction<Scoring, CollectedGroup[]> {
    const { group, estimator } = this.settings;
    const { resumer } = this.hosts;
    const shared = { credits: this.credits, ordered: !this.live, alone: estimator === undefined };
    const collected = collect({
      ...shared,
      size: group.size,
      timeoutMs: group.timeout,
      lateWindowMs: group.late_window,
      maxOpen: group.max_open,
      maxBytes: group.max_bytes,
      ...options,
      watch: (open) => {
        this.open = open;
        this.tally.open.add(open);
      },
    });
    if (!resumer?.needsGroups) return collected;
    const scoreGroup = (group: CollectedGroup) =>
      this.scoreGroup(group.members, group.route, !group.late && !shared.alone);
    return pipe(
      collected,
      resumeGroups(scoreGroup, { ...shared, resumer, leastAhead: this.#leastAhead }),
      takeUntil(this.hosts.judges.failure),
    );
  }

  /** Runs the terms that need a group, on members that wait for any. They fail unless the members are a `whole` one. */
  async scoreGroup(members: ScoredRollout[], route: Route, whole: boolean): Promise<ScoredRollout[]> {
    const { resumer } = this.hosts;
    if (resumer === undefined || !members.some(({ suspended }) => suspended)) return members;
    const scored = await resumer.resumeGroup(members, route, whole);
    this.tally.addScored(
      scored.filter((_, seat) => members[seat]?.suspended),
      route,
    );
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
    return this.hosts.close();
  }
}

/** Where other processes do the scoring, they are the workers whose use matters. */
function loadOf({ pool, resumer }: Hosts): PoolLoad {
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
