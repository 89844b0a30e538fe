// The lane for requests that wait for their rewards. It has no groups, so nothing in it waits for other rollouts.

import type { GroupAssignment, Route } from "../model/assignment.js";
import type { Protocol } from "../model/batch.js";
import type { Scores } from "../model/events.js";
import type { Rejection } from "../model/rollout.js";
import type { ScoredRollout } from "../model/scored.js";
import type { Span } from "../pipeline/group-within.js";
import type { Pipeline } from "../pipeline/pipeline.js";
import type { Monitor } from "../telemetry/monitor.js";
import { Intake, type QueuedRequest } from "./intake.js";
import { countOf, type RequestRecords } from "./request-records.js";

/** A request's rollouts in its own order, unless one of its records was rejected. */
export interface ScoredRequest {
  rollouts: ScoredRollout[];
  routes: Route[];
  /** Only for the protocol `advantages`. */
  spans: Span[];
  rejection: Rejection | undefined;
}

interface ScoreRequest {
  records: RequestRecords;
  protocol: Protocol;
  task?: string | undefined;
  /** Whether the client has gone. */
  abandoned(): boolean;
}

/** One request on its way through the lane. */
class Pending implements QueuedRequest, ScoredRequest {
  readonly records: RequestRecords;
  readonly protocol: Protocol;
  readonly task: string | undefined;
  readonly firstPosition = 0;
  readonly rollouts: ScoredRollout[] = [];
  readonly routes: Route[] = [];
  readonly spans: Span[] = [];
  rejection: Rejection | undefined;
  unassigned: number;
  unscored = 0;
  bytes = 0;
  /** Once its request has ended without them, its rollouts are scored for nobody. */
  dropped = false;
  readonly settle: (scored: ScoredRequest | undefined) => void;
  readonly #abandoned: () => boolean;
  readonly #monitor: Monitor;

  constructor({ records, protocol, task, abandoned }: ScoreRequest, settle: Pending["settle"], monitor: Monitor) {
    this.records = records;
    this.protocol = protocol;
    this.task = task;
    this.unassigned = countOf(records);
    this.settle = settle;
    this.#abandoned = abandoned;
    this.#monitor = monitor;
  }

  withdrawn(): boolean {
    if (!this.dropped && this.#abandoned()) this.drop(undefined);
    return this.dropped;
  }

  drop(scored: ScoredRequest | undefined): void {
    if (!this.dropped) this.#monitor.discarded.add("abandoned", this.routes.length - this.unscored);
    this.dropped = true;
    this.settle(scored);
  }
}

interface Seating {
  owners: Pending[];
  seats: number[];
  unscored: number;
}

export class ScoreRequests {
  /** Settles when the lane has drained or failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<Pending>;
  readonly #pipeline: Pipeline;
  readonly #seatings = new Map<GroupAssignment, Seating>();

  constructor(pipeline: Pipeline, run: string | undefined) {
    this.#pipeline = pipeline;
    this.intake = new Intake(run, () => pipeline.batchBytes);
    this.done = pipeline
      .admitBatches(this.intake, { live: false, leastAhead: Number.POSITIVE_INFINITY })
      .pipe(pipeline.score(() => {}))
      .forEach((event) => {
        if (event.type === "assigned") this.#seat(event.assignment);
        else if (event.type === "scores") this.#fill(event);
      });
  }

  get busy(): boolean {
    return this.#seatings.size > 0;
  }

  /** Gives nothing if the client left before all its records were sent on. */
  score(request: ScoreRequest): Promise<ScoredRequest | undefined> {
    const settled = new Promise<ScoredRequest | undefined>((settle) => {
      const pending = new Pending(request, settle, this.#pipeline.monitor);
      if (pending.unassigned === 0) settle(pending);
      else this.intake.add(pending);
    });
    const lacksGroups = this.#pipeline.executor.resumer?.needsGroups && request.protocol !== "advantages";
    return lacksGroups ? settled.then((scored) => this.#withoutGroups(scored)) : settled;
  }

  /** A function of lists gets the request as it came, rubric by rubric. */
  async #withoutGroups(scored: ScoredRequest | undefined): Promise<ScoredRequest | undefined> {
    if (scored === undefined || scored.rejection !== undefined) return scored;
    const places = new Map<number, number[]>();
    for (const [at, { rubric }] of scored.routes.entries()) {
      if (places.get(rubric)?.push(at) === undefined) places.set(rubric, [at]);
    }
    const rollouts = [...scored.rollouts];
    const scoring = [...places.values()].map(async (alike) => {
      const members = alike.map((at) => scored.rollouts[at] as ScoredRollout);
      const done = await this.#pipeline.scoreGroup(
        members,
        (seat) => scored.routes[alike[seat] as number] as Route,
        "part",
      );
      for (const [index, at] of alike.entries()) rollouts[at] = done[index] as ScoredRollout;
    });
    await Promise.all(scoring);
    return { ...scored, rollouts };
  }

  #seat(assignment: GroupAssignment): void {
    const { keys, counts, sizes } = assignment.spans;
    const seating: Seating = { owners: [], seats: [], unscored: assignment.count };
    const { max_records: most } = this.#pipeline.settings.server;
    for (const { request: pending, count, firstSpan, endSpan, rejections } of this.intake.sharesOf(assignment)) {
      for (let span = firstSpan; span < endSpan; span++) {
        const length = counts[span] as number;
        if (pending.protocol === "advantages") {
          pending.spans.push({ key: keys[span] as string, count: length, size: sizes[span] as number });
        }
        for (let left = length; left > 0; left--) {
          const route = assignment.routes[assignment.routeOf[seating.seats.length] as number] as Route;
          seating.owners.push(pending);
          seating.seats.push(pending.routes.push(route) - 1);
        }
        pending.unscored += length;
      }
      pending.unassigned -= count;
      pending.rejection ??= rejections[0] ?? (pending.routes.length > most ? tooMany(most) : undefined);
      if (pending.rejection !== undefined) pending.drop(pending);
      else if (pending.unassigned + pending.unscored === 0) pending.settle(pending);
    }
    if (seating.unscored > 0) this.#seatings.set(assignment, seating);
  }

  #fill({ assignment, from, rollouts }: Scores): void {
    const seating = this.#seatings.get(assignment) as Seating;
    const { max_buffered_bytes: most } = this.#pipeline.settings.server;
    let index = from;
    for (const rollout of rollouts) {
      const pending = seating.owners[index] as Pending;
      const seat = seating.seats[index++] as number;
      if (pending.dropped) this.#pipeline.monitor.discarded.add("abandoned");
      else pending.rollouts[seat] = rollout;
      pending.bytes += rollout.end - rollout.start;
      if (pending.bytes > most && !pending.dropped) {
        pending.rejection = pastLimit(`a request's rows may take ${most} bytes; see server.max_buffered_bytes`);
        pending.rollouts.length = 0;
        pending.drop(pending);
      }
      if (--pending.unscored + pending.unassigned === 0) pending.settle(pending);
    }
    seating.unscored -= rollouts.length;
    if (seating.unscored === 0) this.#seatings.delete(assignment);
  }
}

function tooMany(most: number): Rejection {
  return pastLimit(`a request may hold ${most} rollouts; see server.max_records`);
}

function pastLimit(reason: string): Rejection {
  return { file: "", line: 0, reason, text: "", pastLimit: true };
}
