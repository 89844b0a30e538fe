import { concatWith, defer, EMPTY, filter, map, type OperatorFunction, throwError } from "rxjs";
import type { GroupAssignment, Route } from "../model/assignment.js";
import type { Scores, Scoring } from "../model/events.js";
import type { CollectedGroup, Filling, OpenGroups } from "../model/group.js";
import { withOwnBytes } from "../model/scored.js";
import { now } from "../util/time.js";
import type { Credits } from "./credits.js";
import type { GroupWarnings } from "./group-warnings.js";
import { Membership, type MembershipOptions, type OpenGroup } from "./membership.js";
import { ChangeLog, type ChangeLogOptions } from "./membership-changes.js";

export interface CollectOptions extends MembershipOptions {
  credits: Credits;
  /** The most memory that rows in open groups may hold. */
  maxBytes: number;
  /** Emit groups in the order they closed, rather than as each is scored, so that a file always gives the same bytes. */
  ordered: boolean;
  /** Set when an earlier stage turns away what would pass the bounds. */
  guarded?: boolean;
  /** Is given a live view of the open groups. */
  watch?: (open: OpenGroups) => void;
  /** Given where the records are stored. */
  memos?: ChangeLogOptions | undefined;
  warnings?: GroupWarnings;
}

/** What a waiting rollout costs beside its row's text. */
const MEMBER_BYTES = 450;
/** How much may wait behind one slow group in ordered output before the input pauses. */
const MAX_QUEUED_BYTES = 64 * 2 ** 20;

/**
 * Gathers scored rollouts into groups, and emits those that are closed and wholly scored. When open groups pass their
 * bounds it stops the input, lets everything already admitted come out, and then fails.
 */
export function collect(options: CollectOptions): OperatorFunction<Scoring, CollectedGroup[]> {
  return (events) =>
    defer(() => {
      const collector = new Collector(options);
      options.watch?.(collector);
      return events.pipe(
        map((event) => collector.absorb(event)),
        filter((groups) => groups.length > 0),
        concatWith(defer(() => (collector.failure === undefined ? EMPTY : throwError(() => collector.failure)))),
      );
    });
}

interface Seating {
  groups: OpenGroup[];
  seats: number[];
}

class Collector implements OpenGroups {
  failure: unknown;
  readonly #options: CollectOptions;
  readonly #membership: Membership;
  readonly #memos: ChangeLog | undefined;
  readonly #seatings = new Map<GroupAssignment, Seating & { unscored: number }>();
  /** Groups due to be emitted. In ordered output they join on closing, and wait here for their scores. */
  readonly #due: OpenGroup[] = [];
  #openBytes = 0;
  #dueBytes = 0;
  #anyClosed = false;
  #resume: (() => void) | undefined;

  constructor(options: CollectOptions) {
    this.#options = options;
    this.#membership = new Membership(options, (group) => {
      this.#anyClosed = true;
      options.warnings?.closed(group);
      this.#openBytes -= group.bytes;
      this.#dueBytes += group.bytes;
      if (options.ordered || group.unscored === 0) this.#due.push(group);
    });
    this.#memos = options.memos && new ChangeLog(this.#membership, options.memos);
  }

  get count(): number {
    return this.#membership.open;
  }

  get bytes(): number {
    return this.#openBytes;
  }

  find(key: string): Filling | undefined {
    return this.#membership.find(key);
  }

  oldest(): OpenGroup | undefined {
    return this.#membership.oldest();
  }

  postpone(key: string): void {
    this.#membership.postpone(key);
  }

  absorb(event: Scoring): CollectedGroup[] {
    if (event.type !== "scores")
      this.#membership.arrivedAt = event.type === "assigned" ? event.assignment.arrivedAt : now();
    if (event.type === "assigned") this.#seat(event.assignment);
    else if (event.type === "scores") this.#fill(event);
    else if (event.type === "tick") {
      // The clock stands still until all that was stored has been read again.
      if (event.time > 0) this.#memos?.replayBefore(Number.POSITIVE_INFINITY);
      this.#membership.advanceTo(event.time);
    } else if (event.type === "end") {
      this.#membership.closeAll(event.closedBy);
      this.failure ??= event.error;
    }
    return this.#takeReady();
  }

  #seat(assignment: GroupAssignment): void {
    const { keys, counts, sizes } = assignment.spans;
    const groups: OpenGroup[] = [];
    const seats: number[] = [];
    this.#options.warnings?.assigned(assignment);
    for (let span = 0; span < keys.length; span++) {
      const key = keys[span] as string;
      const count = counts[span] as number;
      const size = sizes[span] as number;
      const offset = assignment.records?.offsets?.[span];
      if (offset !== undefined) this.#memos?.reach(offset);
      if (count === 0) this.#addOffset(offset, this.#membership.mark(key, size));
      for (let left = count; left > 0; ) {
        const route = assignment.routes[assignment.routeOf[groups.length] as number] as Route;
        const [group, taken] = this.#membership.join(key, left, size, route, assignment.stepFile?.id);
        this.#options.warnings?.joined(group, assignment);
        this.#addOffset(offset, group);
        const idempotencyKey = assignment.records?.idempotencyKeys[span];
        if (idempotencyKey) {
          group.idempotencyKeys ??= [];
          group.idempotencyKeys.push(idempotencyKey);
        }
        for (let seat = group.joined - taken; seat < group.joined; seat++, left--) {
          groups.push(group);
          seats.push(seat);
        }
      }
      if (this.#membership.open > this.#options.maxOpen) {
        this.#overflow(`more than ${this.#options.maxOpen} groups are open at once`, "group.max_open");
      }
    }
    if (assignment.stepFile?.settled) this.#membership.settle(assignment.stepFile.id);
    if (groups.length > 0) this.#seatings.set(assignment, { groups, seats, unscored: groups.length });
  }

  #addOffset(offset: number | undefined, group: OpenGroup | undefined): void {
    if (offset === undefined) return;
    if (group === undefined) this.#options.memos?.onUnused(offset);
    else if (group.offsets === undefined) group.offsets = [offset];
    else group.offsets.push(offset);
  }

  #fill({ assignment, from, rollouts }: Scores): void {
    const seating = this.#seatings.get(assignment);
    if (seating === undefined) throw new Error("scores arrived for a batch that has no seats");
    let index = from;
    for (const rollout of rollouts) {
      const group = seating.groups[index] as OpenGroup;
      // A row that waits would keep its whole batch in memory, which wastes nothing only while every row waits.
      const mayOutliveBatch = this.#anyClosed && !group.closed;
      group.members[seating.seats[index++] as number] = mayOutliveBatch ? withOwnBytes(rollout) : rollout;
      const bytes = rollout.end - rollout.start + MEMBER_BYTES;
      group.bytes += bytes;
      if (group.closed) this.#dueBytes += bytes;
      else this.#openBytes += bytes;
      if (--group.unscored === 0 && group.closed && !this.#options.ordered) this.#due.push(group);
    }
    seating.unscored -= rollouts.length;
    if (seating.unscored === 0) this.#seatings.delete(assignment);
    if (this.#openBytes > this.#options.maxBytes) {
      this.#overflow(`open groups hold more than ${this.#options.maxBytes} bytes`, "group.max_bytes");
    }
  }

  #takeReady(): CollectedGroup[] {
    const waiting = this.#due.findIndex((group) => group.unscored > 0);
    const ready = this.#due.splice(0, waiting < 0 ? this.#due.length : waiting);
    for (const group of ready) this.#dueBytes -= group.bytes;
    if (this.#dueBytes > MAX_QUEUED_BYTES) {
      this.#resume ??= this.#options.credits.hold();
    } else {
      this.#resume?.();
      this.#resume = undefined;
    }
    return ready;
  }

  #overflow(what: string, setting: string): void {
    if (this.#options.guarded) return;
    this.failure ??= new Error(
      `${what}, so the input was not read to its end. Let groups close sooner (--group-size, markers, ` +
        `group.timeout), or raise the limit with --set ${setting}=N`,
    );
    this.#options.credits.close();
  }
}
