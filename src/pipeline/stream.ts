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
import { batchesOf } from "../io/read/batches.js";
import type { Input } from "../io/read/readers.js";
import type { Route } from "../model/assignment.js";
import type { Batch, Refused } from "../model/batch.js";
import type { Admitted, Scoring } from "../model/events.js";
import type { CollectedGroup, Extent, FinishedGroup } from "../model/group.js";
import { placesAsGiven, WITHOUT_GROUP } from "../model/group.js";
import type { Rejection } from "../model/rejection.js";
import { UNGROUPED } from "../model/row.js";
import type { ScoredRollout } from "../model/scored.js";
import type { Segments } from "../model/trajectory.js";
import { isFinal } from "../model/trajectory.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import type { Tally } from "../telemetry/tally.js";
import type { AdmitOptions } from "./admit.js";
import { admit } from "./admit.js";
import type { CollectOptions } from "./collect.js";
import { Collector, collect } from "./collect.js";
import { Credits } from "./credits.js";
import type { Engine } from "./engine.js";
import { dropOf, finishGroups } from "./finish.js";
import { GroupWarnings } from "./group-warnings.js";
import type { AtHand } from "./group-within.js";
import { groupWithin } from "./group-within.js";
import { readOptions } from "./input.js";
import { resume, resumeGroups } from "./resume.js";
import { score } from "./score.js";
import { untilTheEnd } from "./whole-steps.js";

interface StreamOptions extends Pick<AdmitOptions, "pushingBack">, Pick<CollectOptions, "guarded" | "changes"> {
  run?: string;
  /** Whether the input comes in its own time. If not, groups come out in order. */
  live: boolean;
  /** By default one for each worker: no batch is cut until a worker is free, so it gathers all that comes meanwhile. */
  credits?: Credits;
  /** How many rollouts may wait for other processes, for a source that bounds its own memory. */
  leastAhead?: number;
}

/**
 * The stages for one stream of rollouts. It has credits of its own, so no stream holds up another.
 *
 *     stream.read(inputs).pipe(stream.score(onRejected), stream.collect(), stream.finish())
 */
export class Stream {
  readonly engine: Engine;
  readonly tally: Tally;
  readonly credits: Credits;
  readonly openGroups: Collector;
  readonly #options: StreamOptions;

  constructor(engine: Engine, options: StreamOptions) {
    const { scoring, group } = engine.settings;
    const { run = DEFAULT_RUN, live, credits = new Credits(scoring.workers), guarded, changes } = options;
    this.engine = engine;
    this.tally = engine.monitor.tallyOf(run);
    this.credits = credits;
    this.#options = options;
    this.openGroups = new Collector({
      credits,
      guarded,
      changes,
      ordered: !live,
      alone: !engine.formsGroups,
      size: group.size,
      timeoutMs: group.timeout,
      lateWindowMs: group.late_window,
      maxOpen: group.max_open,
      maxBytes: group.max_bytes,
      warnings: new GroupWarnings(engine.log),
    });
  }

  /** Cuts files and the like into batches, and admits those. */
  read(inputs: readonly Input[]): Observable<Admitted> {
    const { settings, executor } = this.engine;
    const batchBytes = () => Math.min(this.engine.batchBytes, executor.resumer?.batchBytes ?? Number.POSITIVE_INFINITY);
    return this.admit(batchesOf(inputs, { ...readOptions(settings), batchBytes, stop: this.credits.closed }));
  }

  admit(source: AsyncIterable<Batch | Refused>): Observable<Admitted> {
    const { live, pushingBack } = this.#options;
    const { settings, monitor } = this.engine;
    return admit(source, {
      credits: this.credits,
      tickMs: live ? Math.min(Math.max(settings.group.timeout / 20, 10), 1000) : undefined,
      pushingBack,
      onPause: (paused) => monitor.setPaused(this, paused),
    });
  }

  /** What `sift` takes out is not counted. */
  score(
    onRejected: (rejection: Rejection) => void,
    sift: MonoTypeOperatorFunction<Scoring> = identity,
  ): OperatorFunction<Admitted, Scoring> {
    const { pool, resumer, judges } = this.engine.executor;
    const { leastAhead = 0 } = this.#options;
    return pipe(
      score(pool, this.credits),
      sift,
      resumer ? resume({ resumer, credits: this.credits, leastAhead }) : identity,
      takeUntil(judges.failure),
      tap((event) => {
        this.tally.addScoring(event);
        if (event.type === "refused") onRejected(event.rejection);
        else if (event.type === "assigned") for (const rejection of event.assignment.rejections) onRejected(rejection);
      }),
    );
  }

  collect(): OperatorFunction<Scoring, CollectedGroup[]> {
    const { engine, tally, credits, openGroups } = this;
    const { resumer, judges } = engine.executor;
    const { live, leastAhead = 0 } = this.#options;
    const collected = pipe(
      collect(openGroups),
      tap({ subscribe: () => tally.open.add(openGroups), finalize: () => tally.open.delete(openGroups) }),
    );
    if (!resumer?.needsGroups) return collected;
    const scoreGroup = (group: CollectedGroup) =>
      this.#scoreGroup(group, group.late || !engine.formsGroups ? WITHOUT_GROUP : "group");
    return pipe(
      collected,
      resumeGroups(scoreGroup, { resumer, credits, leastAhead, ordered: !live }),
      takeUntil(judges.failure),
    );
  }

  finish(onDropped?: (group: FinishedGroup) => void): OperatorFunction<CollectedGroup[], FinishedGroup[]> {
    const { settings } = this.engine;
    const count = (group: FinishedGroup): boolean => {
      const drop = dropOf(group, settings.output);
      this.tally.addGroup(group, drop);
      if (drop !== undefined) onDropped?.(group);
      return drop === undefined;
    };
    return pipe(
      settings.scalingOfStep ? untilTheEnd(settings.group.max_bytes) : identity,
      map((groups: CollectedGroup[]) => finishGroups(groups, settings).filter(count)),
    );
  }

  /** `collect` and `finish` for rollouts that are all at hand. Gives each one's group, and its index there. */
  async finishWithin(scored: AtHand, arrivedAt: number): Promise<[FinishedGroup, number][]> {
    const { settings } = this.engine;
    const { groups, places } = groupWithin(scored, settings.group.size, arrivedAt);
    const scoring = groups.map(async (group) => ({ ...group, members: await this.#scoreGroup(group, "group") }));
    const finished = finishGroups(await Promise.all(scoring), settings);
    for (const group of finished) this.tally.addGroup(group);
    return places.map(([group, index]) => [finished[group] as FinishedGroup, index]);
  }

  /** Counts rollouts that go out with their rewards alone. */
  answer({ spans, rollouts, routes, segments, ungrouped }: AtHand): void {
    for (const [index, rollout] of rollouts.entries()) {
      if (isFinal(segments[index])) this.tally.addRow(routes[index] as Route, rollout);
    }
    if (this.engine.monitor.observers.length === 0) return;
    let end = 0;
    for (const { key, count } of spans.filter(({ count }) => count > 0)) {
      const start = end;
      end += count;
      const members = rollouts.slice(start, end);
      const places = placesAsGiven(segments.slice(start, end), members);
      this.tally.observe({
        ...UNGROUPED,
        members,
        places,
        key,
        route: routes[start] as Route,
        isAlone: ungrouped.has(key),
      });
    }
  }

  /** Runs the terms that need a group, on members that wait for any. They share a rubric, but perhaps not a task. */
  async scoreTogether(
    members: ScoredRollout[],
    routeOf: (index: number) => Route,
    extent: Extent,
    segments?: Segments,
  ): Promise<ScoredRollout[]> {
    const { resumer } = this.engine.executor;
    if (resumer === undefined || !members.some(({ partial }) => partial)) return members;
    const scored = await resumer.resumeGroup(members, routeOf(0), extent, segments);
    for (const [index, rollout] of scored.entries()) {
      if (members[index]?.partial && isFinal(segments?.[index])) this.tally.addScored([rollout], routeOf(index));
    }
    return scored;
  }

  #scoreGroup({ members, route, segments }: CollectedGroup, extent: Extent): Promise<ScoredRollout[]> {
    return this.scoreTogether(members, () => route, extent, segments);
  }
}
