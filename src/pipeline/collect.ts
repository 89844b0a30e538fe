import { concatWith, defer, EMPTY, filter, map, type OperatorFunction, pipe, throwError } from "rxjs";
import type { GroupAssignment } from "../model/assignment.js";
import { routeAt } from "../model/assignment.js";
import type { Scores, Scoring } from "../model/events.js";
import type { CollectedGroup } from "../model/group.js";
import { takeWhile } from "../util/lists.js";
import { now } from "../util/time.js";
import type { Credits } from "./credits.js";
import type { GroupWarnings } from "./group-warnings.js";
import { Membership, type MembershipOptions, type OpenGroup } from "./membership.js";
import { ChangeLog, type ChangeLogOptions } from "./membership-changes.js";
import { Owners } from "./owners.js";

export interface CollectOptions extends MembershipOptions {
  credits: Credits;
  /** The most memory that rows in open groups may hold. */
  maxBytes: number;
  /** Emit groups in the order they closed, rather than as each is scored, so that a file always gives the same bytes. */
  ordered: boolean;
  /** Set when an earlier stage turns away what would pass the bounds. */
  guarded?: boolean | undefined;
  /** Given where the records are stored. */
  changes?: ChangeLogOptions | undefined;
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
export function collect(collector: Collector): OperatorFunction<Scoring, CollectedGroup[]> {
  return pipe(
    map((event) => collector.absorb(event)),
    filter((groups) => groups.length > 0),
    concatWith(defer(() => (collector.failure === undefined ? EMPTY : throwError(() => collector.failure)))),
  );
}

/** The groups of one stream that are not yet emitted. `count` and `bytes` are of those that are open. */
export class Collector {
  failure: unknown;
  readonly #options: CollectOptions;
  readonly membership: Membership;
  readonly #changeLog: ChangeLog | undefined;
  readonly #owners = new Owners<OpenGroup>();
  /** Groups due to be emitted. In ordered output they join on closing, and wait here for their scores. */
  readonly #due: OpenGroup[] = [];
  #openBytes = 0;
  #dueBytes = 0;
  #anyClosed = false;

  constructor(options: CollectOptions) {
    this.#options = options;
    const onClose = (group: OpenGroup): void => {
      this.#anyClosed = true;
      options.warnings?.closed(group);
      this.#openBytes -= group.bytes;
      this.#dueBytes += group.bytes;
      if (options.ordered || group.unscored === 0) this.#due.push(group);
    };
    this.membership = new Membership(options, onClose, (key) => this.#changeLog?.record(key));
    this.#changeLog = options.changes && new ChangeLog(this.membership, options.changes);
  }

  get count(): number {
    return this.membership.open;
  }

  get bytes(): number {
    return this.#openBytes;
  }

  /** Whether a key's membership changes must still be stored. */
  matters(key: string): boolean {
    return this.#changeLog?.isReplaying === true || this.membership.awaits(key);
  }

  absorb(event: Scoring): CollectedGroup[] {
    if (event.type !== "scores")
      this.membership.arrivedAt = event.type === "assigned" ? event.assignment.arrivedAt : now();
    if (event.type === "assigned") this.#assign(event.assignment);
    else if (event.type === "scores") this.#fill(event);
    else if (event.type === "tick") {
      // The clock stands still until all that was stored has been read again.
      if (event.time > 0) this.#changeLog?.replayBefore(Number.POSITIVE_INFINITY);
      this.membership.advanceTo(event.time);
    } else if (event.type === "end") {
      this.membership.closeAll(event.closedBy);
      this.failure ??= event.error;
    }
    return this.#takeReady();
  }

  #assign(assignment: GroupAssignment): void {
    const { keys, counts, sizes } = assignment.spans;
    const { segments, stepFile } = assignment;
    const give = this.#owners.begin(assignment);
    let next = 0;
    this.#options.warnings?.assigned(assignment);
    for (let span = 0; span < keys.length; span++) {
      const key = keys[span] as string;
      const count = counts[span] as number;
      const size = sizes[span] as number;
      const offset = assignment.records?.offsets?.[span];
      if (offset !== undefined) this.#changeLog?.reach(offset);
      if (count === 0) this.#addOffset(offset, this.membership.mark(key, size));
      for (let left = count; left > 0; ) {
        const route = routeAt(assignment, next);
        const [group, taken] = this.membership.join(
          key,
          segments ? 1 : left,
          size,
          route,
          stepFile?.id,
          segments?.[next],
        );
        this.#options.warnings?.joined(group, assignment);
        this.#addOffset(offset, group);
        const idempotencyKey = assignment.records?.idempotencyKeys[span];
        if (idempotencyKey) {
          group.idempotencyKeys ??= [];
          group.idempotencyKeys.push(idempotencyKey);
        }
        give(group, group.rows - taken, taken);
        left -= taken;
        next += taken;
      }
      if (this.membership.open > this.#options.maxOpen) {
        this.#overflow(`more than ${this.#options.maxOpen} groups are open at once`, "group.max_open");
      }
    }
    if (stepFile?.settled) this.membership.settle(stepFile.id);
  }

  #addOffset(offset: number | undefined, group: OpenGroup | undefined): void {
    if (offset === undefined) return;
    if (group === undefined) this.#options.changes?.onUnused(offset);
    else if (group.offsets === undefined) group.offsets = [offset];
    else group.offsets.push(offset);
  }

  #fill(scores: Scores): void {
    this.#owners.each(scores, (rollout, group, index) => {
      // A row that waits would keep its whole batch in memory, which wastes nothing only while every row waits.
      const mayOutliveBatch = this.#anyClosed && !group.closed;
      group.members[index] = mayOutliveBatch ? rollout.withOwnBytes() : rollout;
      const bytes = rollout.size + MEMBER_BYTES;
      group.bytes += bytes;
      if (group.closed) this.#dueBytes += bytes;
      else this.#openBytes += bytes;
      if (--group.unscored === 0 && group.closed && !this.#options.ordered) this.#due.push(group);
    });
    if (this.#openBytes > this.#options.maxBytes) {
      this.#overflow(`open groups hold more than ${this.#options.maxBytes} bytes`, "group.max_bytes");
    }
  }

  #takeReady(): CollectedGroup[] {
    const ready = takeWhile(this.#due, (group) => group.unscored === 0);
    for (const group of ready) this.#dueBytes -= group.bytes;
    this.#options.credits.holdWhile(this, this.#dueBytes > MAX_QUEUED_BYTES);
    return ready;
  }

  #overflow(what: string, setting: string): void {
    if (this.#options.guarded) return;
    this.failure ??= new Error(
      `${what}, so the input was not read to its end. Let groups close sooner (--group-size, markers, ` +
        `group.timeout, "last" on a trajectory's rows), or raise the limit with --set ${setting}=N`,
    );
    this.#options.credits.close();
  }
}
