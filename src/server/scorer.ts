// The lane for requests that wait for their rewards. It has no groups, so nothing in it waits for other rollouts.
import type { Pipeline } from "../config/pipeline.js";
import type { Placement, Protocol, Route, ScoredRollout, Scores } from "../core/batch.js";
import type { Rejection } from "../core/records.js";
import type { Span } from "../pipeline/group-within.js";
import type { Monitor } from "../telemetry/monitor.js";
import { Intake, type Parcel } from "./intake.js";
import { countOf, type Records } from "./records.js";

/** A request's rollouts in its own order, unless one of its records was rejected. */
export interface Answer {
  rollouts: ScoredRollout[];
  routes: Route[];
  /** Only for the protocol `advantages`. */
  spans: Span[];
  rejection: Rejection | undefined;
}

export interface Question {
  records: Records;
  protocol: Protocol;
  task?: string | undefined;
  /** Whether the client has gone. */
  abandoned(): boolean;
}

/** One request on its way through the lane. */
class Ticket implements Parcel, Answer {
  readonly records: Records;
  readonly protocol: Protocol;
  readonly task: string | undefined;
  readonly firstPosition = 0;
  readonly rollouts: ScoredRollout[] = [];
  readonly routes: Route[] = [];
  readonly spans: Span[] = [];
  rejection: Rejection | undefined;
  unplaced: number;
  unscored = 0;
  /** Once its request has ended without them, its rollouts are scored for nobody. */
  dropped = false;
  readonly settle: (answer: Answer | undefined) => void;
  readonly #abandoned: () => boolean;
  readonly #monitor: Monitor;

  constructor({ records, protocol, task, abandoned }: Question, settle: Ticket["settle"], monitor: Monitor) {
    this.records = records;
    this.protocol = protocol;
    this.task = task;
    this.unplaced = countOf(records);
    this.settle = settle;
    this.#abandoned = abandoned;
    this.#monitor = monitor;
  }

  withdrawn(): boolean {
    if (!this.dropped && this.#abandoned()) this.drop(undefined);
    return this.dropped;
  }

  drop(answer: Answer | undefined): void {
    if (!this.dropped) this.#monitor.discarded.add("abandoned", this.routes.length - this.unscored);
    this.dropped = true;
    this.settle(answer);
  }
}

interface Seating {
  tickets: Ticket[];
  seats: number[];
  unscored: number;
}

export class Scorer {
  /** Settles when the lane has drained or failed. */
  readonly done: Promise<void>;
  readonly intake: Intake<Ticket>;
  readonly #pipeline: Pipeline;
  readonly #seatings = new Map<Placement, Seating>();

  constructor(pipeline: Pipeline, run: string | undefined) {
    this.#pipeline = pipeline;
    this.intake = new Intake(run, () => pipeline.batchBytes);
    this.done = pipeline
      .admitBatches(this.intake, { live: false, leastAhead: Number.POSITIVE_INFINITY })
      .pipe(pipeline.score(() => {}))
      .forEach((event) => {
        if (event.type === "placed") this.#seat(event.placement);
        else if (event.type === "scores") this.#fill(event);
      });
  }

  get busy(): boolean {
    return this.#seatings.size > 0;
  }

  /** Gives nothing if the client left before all its records were sent on. */
  score(question: Question): Promise<Answer | undefined> {
    const answered = new Promise<Answer | undefined>((settle) => {
      const ticket = new Ticket(question, settle, this.#pipeline.monitor);
      if (ticket.unplaced === 0) settle(ticket);
      else this.intake.add(ticket);
    });
    const lacksGroups = this.#pipeline.hosts.resumer?.needsGroups && question.protocol !== "advantages";
    return lacksGroups ? answered.then((answer) => this.#withoutGroups(answer)) : answered;
  }

  async #withoutGroups(answer: Answer | undefined): Promise<Answer | undefined> {
    if (answer === undefined || answer.rejection !== undefined) return answer;
    const alone = answer.rollouts.map((rollout, index) =>
      this.#pipeline.scoreGroup([rollout], answer.routes[index] as Route, false),
    );
    return { ...answer, rollouts: (await Promise.all(alone)).flat() };
  }

  #seat(placement: Placement): void {
    const { keys, counts, sizes } = placement.spans;
    const seating: Seating = { tickets: [], seats: [], unscored: placement.count };
    const { max_records: most } = this.#pipeline.settings.server;
    for (const { parcel: ticket, count, firstSpan, endSpan, rejections } of this.intake.sharesOf(placement)) {
      for (let span = firstSpan; span < endSpan; span++) {
        const length = counts[span] as number;
        if (ticket.protocol === "advantages") {
          ticket.spans.push({ key: keys[span] as string, count: length, size: sizes[span] as number });
        }
        for (let left = length; left > 0; left--) {
          const route = placement.routes[placement.routeOf[seating.seats.length] as number] as Route;
          seating.tickets.push(ticket);
          seating.seats.push(ticket.routes.push(route) - 1);
        }
        ticket.unscored += length;
      }
      ticket.unplaced -= count;
      ticket.rejection ??= rejections[0] ?? (ticket.routes.length > most ? tooMany(most) : undefined);
      if (ticket.rejection !== undefined) ticket.drop(ticket);
      else if (ticket.unplaced + ticket.unscored === 0) ticket.settle(ticket);
    }
    if (seating.unscored > 0) this.#seatings.set(placement, seating);
  }

  #fill({ placement, from, rollouts }: Scores): void {
    const seating = this.#seatings.get(placement) as Seating;
    let index = from;
    for (const rollout of rollouts) {
      const ticket = seating.tickets[index] as Ticket;
      const seat = seating.seats[index++] as number;
      if (ticket.dropped) this.#pipeline.monitor.discarded.add("abandoned");
      else ticket.rollouts[seat] = rollout;
      if (--ticket.unscored + ticket.unplaced === 0) ticket.settle(ticket);
    }
    seating.unscored -= rollouts.length;
    if (seating.unscored === 0) this.#seatings.delete(placement);
  }
}

function tooMany(most: number): Rejection {
  const reason = `a request may hold ${most} rollouts; see server.max_records`;
  return { file: "", line: 0, reason, text: "", pastLimit: true };
}
