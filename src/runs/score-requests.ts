// The stream of requests that wait for their rewards. Only a term of group scope makes one wait for another.

import type { GroupAssignment, Route } from "../model/assignment.js";
import { routeAt } from "../model/assignment.js";
import type { Protocol } from "../model/batch.js";
import type { Scores } from "../model/events.js";
import type { Rejection } from "../model/rejection.js";
import type { ScoredRollout } from "../model/scored.js";
import type { Segments } from "../model/trajectory.js";
import type { Engine } from "../pipeline/engine.js";
import type { AtHand, Span } from "../pipeline/group-within.js";
import { Owners } from "../pipeline/owners.js";
import { Stream } from "../pipeline/stream.js";
import type { Monitor } from "../telemetry/monitor.js";
import { Intake, type QueuedRequest } from "./intake.js";
import { type Request, RequestGroups } from "./request-groups.js";
import { countOf, type RequestRecords } from "./request-records.js";
import { runLabel } from "./store.js";

/** A request's rollouts in its own order, unless one of its records was rejected. */
export interface ScoredRequest extends AtHand {
  rejection: Rejection | undefined;
}

interface ScoreRequest {
  records: RequestRecords;
  protocol: Protocol;
  task?: string | undefined;
  /** Whether the client has gone. */
  abandoned(): boolean;
}

/** One request on its way through the stream. */
class Pending implements QueuedRequest, ScoredRequest, Request {
  readonly records: RequestRecords;
  readonly protocol: Protocol;
  readonly task: string | undefined;
  readonly firstPosition = 0;
  readonly rollouts: ScoredRollout[] = [];
  readonly routes: Route[] = [];
  readonly segments: Segments = [];
  readonly spans: Span[] = [];
  readonly ungrouped = new Set<string>();
  rejection: Rejection | undefined;
  unassigned: number;
  unscored = 0;
  bytes = 0;
  /** Once its request has ended without them, its rollouts are scored for nobody. */
  dropped = false;
  readonly settle: (scored: Pending | undefined) => void;
  readonly abandoned: () => boolean;
  readonly #monitor: Monitor;

  constructor({ records, protocol, task, abandoned }: ScoreRequest, settle: Pending["settle"], monitor: Monitor) {
    this.records = records;
    this.protocol = protocol;
    this.task = task;
    this.unassigned = countOf(records);
    this.settle = settle;
    this.abandoned = abandoned;
    this.#monitor = monitor;
  }

  withdrawn(): boolean {
    if (!this.dropped && this.abandoned()) this.drop(undefined);
    return this.dropped;
  }

  drop(scored: Pending | undefined): void {
    if (!this.dropped) this.#monitor.discarded.add("abandoned", this.routes.length - this.unscored);
    this.dropped = true;
    this.settle(scored);
  }
}

export class ScoreRequests {
  /** Settles when the stream has drained or failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<Pending>;
  readonly stream: Stream;
  readonly #owners = new Owners<Pending>();
  readonly #groups: RequestGroups;

  constructor(engine: Engine, run: string) {
    this.stream = new Stream(engine, { run, live: false, leastAhead: Number.POSITIVE_INFINITY });
    this.intake = new Intake(runLabel(run), () => engine.batchBytes);
    this.#groups = new RequestGroups(this.stream);
    this.done = this.stream
      .admit(this.intake)
      .pipe(this.stream.score(() => {}))
      .forEach((event) => {
        if (event.type === "assigned") this.#assign(event.assignment);
        else if (event.type === "scores") this.#fill(event);
      });
  }

  get busy(): boolean {
    return !this.#owners.isEmpty || this.#groups.busy;
  }

  /** Gives nothing if the client left before it had all its scores. */
  async score(request: ScoreRequest): Promise<ScoredRequest | undefined> {
    const scored = await new Promise<Pending | undefined>((settle) => {
      const pending = new Pending(request, settle, this.stream.engine.monitor);
      if (pending.unassigned === 0) settle(pending);
      else this.intake.add(pending);
    });
    if (!this.#needsGroups || request.protocol === "advantages" || scored === undefined || scored.rejection)
      return scored;
    const rollouts = await this.#groups.complete(scored);
    return request.abandoned() ? undefined : { ...scored, rollouts };
  }

  end(): void {
    this.intake.end();
    this.#groups.end();
  }

  get #needsGroups(): boolean {
    return this.stream.engine.executor.resumer?.needsGroups === true;
  }

  #assign(assignment: GroupAssignment): void {
    const { keys, counts, sizes } = assignment.spans;
    const give = this.#owners.begin(assignment);
    let next = 0;
    const needsKeys = this.#needsGroups || this.stream.engine.monitor.observers.length > 0;
    const { max_records: most } = this.stream.engine.settings.server;
    for (const { request: pending, count, firstSpan, endSpan, rejections } of this.intake.sharesOf(assignment)) {
      for (let span = firstSpan; span < endSpan; span++) {
        const length = counts[span] as number;
        if (pending.protocol === "advantages" || needsKeys) {
          const key = keys[span] as string;
          pending.spans.push({ key, count: length, size: sizes[span] as number });
          if (assignment.records?.ungrouped?.has(span)) pending.ungrouped.add(key);
        }
        give(pending, pending.routes.length, length);
        const segment = length > 0 ? assignment.segments?.[next] : undefined;
        if (segment !== undefined) pending.segments[pending.routes.length] = segment;
        for (let left = length; left > 0; left--) pending.routes.push(routeAt(assignment, next++));
        pending.unscored += length;
      }
      pending.unassigned -= count;
      pending.rejection ??= rejections[0];
      if (pending.routes.length > most)
        pending.rejection ??= pastLimit(`a request may hold ${most} rollouts; see server.max_records`);
      if (pending.rejection !== undefined) pending.drop(pending);
      else if (pending.unassigned + pending.unscored === 0) pending.settle(pending);
    }
  }

  #fill(scores: Scores): void {
    const { max_buffered_bytes: most } = this.stream.engine.settings.server;
    this.#owners.each(scores, (rollout, pending, index) => {
      if (pending.dropped) this.stream.engine.monitor.discarded.add("abandoned");
      else pending.rollouts[index] = rollout;
      pending.bytes += rollout.size;
      if (pending.bytes > most && !pending.dropped) {
        pending.rejection = pastLimit(`a request's rows may take ${most} bytes; see server.max_buffered_bytes`);
        pending.rollouts.length = 0;
        pending.drop(pending);
      }
      if (--pending.unscored + pending.unassigned === 0) pending.settle(pending);
    });
  }
}

function pastLimit(reason: string): Rejection {
  return { file: "", line: 0, reason, text: "", code: "past_limit" };
}
