// Decides which group each rollout joins and when groups close, from input order and the input clock alone.

import { NO_SIZE, type Route } from "../model/assignment.js";
import type { ClosedBy } from "../model/closing.js";
import type { CollectedGroup, Filling } from "../model/group.js";
import type { Segment } from "../model/trajectory.js";
import { sumOf } from "../util/lists.js";
import type { Absent } from "./stragglers.js";
import { takeStraggler } from "./stragglers.js";
import { type StoredProgress, Trajectories } from "./trajectories.js";

export interface MembershipOptions {
  size: number | undefined;
  timeoutMs: number;
  /** How long a group that timed out still expects its stragglers. */
  lateWindowMs: number;
  maxOpen: number;
  /** Makes each rollout a group by itself, for the estimator `none`. */
  alone?: boolean;
}

/** What is known of a key between its groups. JSON has no Infinity, so a group without a size closes at null. */
export interface Expectation {
  absent?: [joined: number, closesAt: number | null] | undefined;
  /** Those of the group that timed out. */
  trajectories?: StoredProgress[] | undefined;
  announced?: number | undefined;
  trailed?: number | undefined;
}

export interface OpenGroup extends CollectedGroup {
  /** How many attempts have joined. A trajectory does with its last row. */
  joined: number;
  /** How many rollouts have. `members` fills in as their scores arrive. */
  rows: number;
  trajectories: Trajectories | undefined;
  unscored: number;
  closed: boolean;
  /** The count that closes it, for the reason in `closedBy`. */
  closesAt: number;
  openedAt: number;
  /** The memory that it holds while open. */
  bytes: number;
  /** The step file that its latest rollout came from. */
  file: number | undefined;
  /** The name of the input that its first rollout came from. */
  firstFile: string | undefined;
}

const MAX_TRAILED = 50_000;
/** A low `maxOpen` must not make it forget stragglers and announced sizes, which cost little. */
const LEAST_EXPECTED = 500_000;

export class Membership {
  /** When the input at hand arrived. It is only recorded: the input clock decides time-outs. */
  arrivedAt = 0;
  /** Hears of each change to what `expectationOf` gives, but for one that is only age. */
  readonly #onExpectation: (key: string) => void;
  readonly #options: MembershipOptions;
  readonly #onClose: (group: OpenGroup) => void;
  // Maps keep insertion order, so in each of these the oldest entry comes first.
  readonly #open = new Map<string, OpenGroup>();
  /** Groups that began while an earlier one of their key still waited for its trajectories to end. */
  readonly #successors = new Map<string, OpenGroup[]>();
  #successorCount = 0;
  /** The open group of each trajectory, by `homeKey`. */
  readonly #homes = new Map<string, OpenGroup>();
  readonly #timedOut = new Map<string, Absent>();
  /** Sizes from markers that came ahead of their rollouts. */
  readonly #announced = new Map<string, number>();
  /** Sizes from recent markers that followed their rollouts. The same again is a repeat, not an announcement. */
  readonly #trailed = new Map<string, number>();
  #time = 0;

  constructor(
    options: MembershipOptions,
    onClose: (group: OpenGroup) => void,
    onExpectation = (_key: string): void => {},
  ) {
    this.#onExpectation = onExpectation;
    this.#options = options;
    this.#onClose = onClose;
  }

  get open(): number {
    return this.#open.size + this.#successorCount;
  }

  /** The open group of that key, or else one that has timed out and has stragglers to come. */
  find(key: string): Filling | undefined {
    const absent = this.#timedOut.get(key);
    return this.#newest(key) ?? (absent && absent.joined < absent.closesAt ? { ...absent, late: true } : undefined);
  }

  /** The next to time out. */
  oldest(): OpenGroup | undefined {
    return this.#open.values().next().value;
  }

  /** Starts a group's time-out again. */
  postpone(key: string): void {
    const group = this.#open.get(key);
    if (group === undefined) return;
    group.openedAt = this.#time;
    this.#open.delete(key);
    this.#open.set(key, group);
  }

  /** Whether a group of this key is open, or has stragglers to come. */
  awaits(key: string): boolean {
    return this.#open.has(key) || this.#timedOut.has(key);
  }

  expectationOf(key: string): Expectation {
    const { joined, closesAt = 0, trajectories } = this.#timedOut.get(key) ?? {};
    const absent: Expectation["absent"] =
      joined === undefined ? undefined : [joined, Number.isFinite(closesAt) ? closesAt : null];
    return {
      absent,
      trajectories: trajectories?.toStored(),
      announced: this.#announced.get(key),
      trailed: this.#trailed.get(key),
    };
  }

  /** Puts back what `expectationOf` gave. A group that had timed out by then does so again. */
  expect(key: string, { absent, trajectories, announced, trailed }: Expectation): void {
    for (const known of [this.#timedOut, this.#announced, this.#trailed]) known.delete(key);
    if (announced !== undefined) this.#remember(this.#announced, key, announced);
    if (trailed !== undefined) this.#remember(this.#trailed, key, trailed, MAX_TRAILED);
    if (absent === undefined) return;
    const [joined, closesAt] = absent;
    this.#remember(this.#timedOut, key, {
      joined,
      closesAt: closesAt ?? Number.POSITIVE_INFINITY,
      since: this.#time,
      trajectories: trajectories && Trajectories.fromStored(trajectories),
    });
    for (const group of this.#allOf(key)) this.#close(group, "timeout");
  }

  /**
   * Adds up to `count` consecutive rollouts, as the last of the returned group so far. It takes fewer if it fills.
   * With `segment`, it takes only that row of a trajectory.
   */
  join(
    key: string,
    count: number,
    statedSize: number,
    route: Route,
    file?: number,
    segment?: Segment,
  ): [group: OpenGroup, taken: number] {
    const open = this.#groupFor(key, segment);
    const group = open ?? this.#start(key, statedSize, route, file, segment);
    group.file = file;
    if (statedSize !== NO_SIZE && group.closedBy === "size") group.closesAt = statedSize;
    const isSingle = this.#options.alone || segment !== undefined;
    const taken = isSingle ? 1 : Math.max(1, Math.min(count, group.closesAt - begun(group)));
    if (segment === undefined) group.joined += taken;
    else this.#addSegment(group, segment);
    group.rows += taken;
    group.unscored += taken;
    const closes = this.#options.alone || group.late || isComplete(group);
    // Most groups come whole, and need never be listed as open.
    if (closes && open === undefined && segment === undefined) this.#conclude(group, group.closedBy);
    else {
      if (open === undefined) this.#add(group);
      if (closes) this.#close(group, group.closedBy);
    }
    return [group, taken];
  }

  /** A marker closes its group, once as many attempts as it states have come. Returns that group, if it was open. */
  mark(key: string, size: number): OpenGroup | undefined {
    const group = this.#newest(key);
    const absent = this.#timedOut.get(key);
    if (group !== undefined) {
      group.closedBy = "marker";
      group.closesAt = size;
      this.#remember(this.#trailed, key, size, MAX_TRAILED);
      // One that states a size may have overtaken rows.
      const mayClose = (open: OpenGroup): boolean =>
        size === NO_SIZE || (isFull(open) && !open.trajectories?.lacksRows);
      for (const open of this.#allOf(key).filter(mayClose)) this.#close(open, "marker");
    } else if (absent !== undefined) {
      absent.closesAt = size;
      if (isComplete(absent)) this.#timedOut.delete(key);
    } else if (size > 0 && size !== this.#options.size && size !== this.#trailed.get(key)) {
      this.#remember(this.#announced, key, size);
    } else return undefined;
    this.#onExpectation(key);
    return group;
  }

  advanceTo(time: number): void {
    this.#time = time;
    for (const [key, { since }] of this.#timedOut) {
      if (time - since < this.#options.lateWindowMs) break;
      this.#timedOut.delete(key);
    }
    for (const group of this.#open.values()) {
      if (time - group.openedAt < this.#options.timeoutMs) break;
      // Its successors go with it, since they would take its stragglers for their own.
      const groups = this.#allOf(group.key);
      this.#remember(this.#timedOut, group.key, absentFrom(groups, time));
      this.#onExpectation(group.key);
      for (const open of groups) this.#close(open, "timeout");
    }
  }

  /** Closes the groups of a step file that have no size to wait for, or only the unmarked ends of trajectories. */
  settle(file: number): void {
    for (const group of this.#open.values()) {
      const isDue = !Number.isFinite(group.closesAt) || (isFull(group) && !group.trajectories?.lacksRows);
      if (group.file !== file || !isDue) continue;
      this.#remember(this.#timedOut, group.key, { ...absentFrom([group], this.#time), file });
      this.#close(group, "input_end");
    }
  }

  closeAll(closedBy: ClosedBy): void {
    for (const group of this.#open.values()) this.#close(group, closedBy);
  }

  /** Nothing, if the rollout starts a group. */
  #groupFor(key: string, segment: Segment | undefined): OpenGroup | undefined {
    const home = segment && this.#homes.get(homeKey(key, segment.trajectory));
    if (segment !== undefined && home?.trajectories?.awaits(segment)) return home;
    const newest = this.#newest(key);
    if (newest?.trajectories === undefined) return newest;
    return isFull(newest) || (segment && newest.trajectories.has(segment)) ? undefined : newest;
  }

  #newest(key: string): OpenGroup | undefined {
    return (this.#successorCount > 0 ? this.#successors.get(key)?.at(-1) : undefined) ?? this.#open.get(key);
  }

  /** The oldest first. */
  #allOf(key: string): OpenGroup[] {
    const group = this.#open.get(key);
    return group === undefined ? [] : [group, ...(this.#successors.get(key) ?? [])];
  }

  #addSegment(group: OpenGroup, segment: Segment): void {
    group.trajectories ??= new Trajectories();
    group.segments ??= [];
    group.segments[group.rows] = segment;
    if (group.trajectories.add(segment)) group.joined++;
    this.#homes.set(homeKey(group.key, segment.trajectory), group);
  }

  #add(group: OpenGroup): void {
    const { key } = group;
    if (!this.#open.has(key)) this.#open.set(key, group);
    else {
      if (this.#successors.get(key)?.push(group) === undefined) this.#successors.set(key, [group]);
      this.#successorCount++;
    }
  }

  #remove(group: OpenGroup): void {
    const { key, trajectories } = group;
    for (const name of trajectories?.names() ?? []) {
      if (this.#homes.get(homeKey(key, name)) === group) this.#homes.delete(homeKey(key, name));
    }
    const successors = this.#successorCount > 0 ? this.#successors.get(key) : undefined;
    const isOldest = this.#open.get(key) === group && this.#open.delete(key);
    if (successors === undefined) return;
    if (isOldest) this.#open.set(key, Object.assign(successors.shift() as OpenGroup, { openedAt: this.#time }));
    else successors.splice(successors.lastIndexOf(group), 1);
    this.#successorCount--;
    if (successors.length === 0) this.#successors.delete(key);
  }

  #start(
    key: string,
    statedSize: number,
    route: Route,
    file: number | undefined,
    segment: Segment | undefined,
  ): OpenGroup {
    const group: OpenGroup = {
      key,
      route,
      closedBy: "size",
      late: false,
      members: [],
      idempotencyKeys: undefined,
      offsets: undefined,
      firstAt: this.arrivedAt,
      closedAt: this.arrivedAt,
      segments: undefined,
      joined: 0,
      rows: 0,
      trajectories: undefined,
      unscored: 0,
      closed: false,
      closesAt: this.#options.size ?? Number.POSITIVE_INFINITY,
      openedAt: this.#time,
      bytes: 0,
      file,
      firstFile: undefined,
    };
    const absent = this.#timedOut.get(key);
    if (absent?.file !== undefined && absent.file !== file) this.#timedOut.delete(key);
    else if (absent !== undefined) {
      const isLate = takeStraggler(absent, segment);
      if (!isLate || isComplete(absent)) this.#timedOut.delete(key);
      this.#onExpectation(key);
      if (isLate) return Object.assign(group, { closedBy: "timeout", late: true, closesAt: 1 });
    }
    const announced = this.#announced.get(key);
    if (announced === undefined) return group;
    this.#announced.delete(key);
    this.#onExpectation(key);
    // Where rollouts state their size, the marker trailed an earlier group that had closed by it.
    return statedSize === NO_SIZE ? Object.assign(group, { closedBy: "marker", closesAt: announced }) : group;
  }

  #close(group: OpenGroup, closedBy: ClosedBy): void {
    this.#remove(group);
    this.#conclude(group, closedBy);
  }

  #conclude(group: OpenGroup, closedBy: ClosedBy): void {
    group.closed = true;
    group.closedBy = closedBy;
    group.closedAt = this.arrivedAt;
    this.#onClose(group);
  }

  #remember<Value>(
    known: Map<string, Value>,
    key: string,
    value: Value,
    most = Math.max(this.#options.maxOpen, LEAST_EXPECTED),
  ): void {
    known.set(key, value);
    if (known.size <= most) return;
    // In bulk, because finding a Map's first entry walks over all that were deleted before it.
    for (const oldest of known.keys()) {
      if (known.size <= most * 0.9) break;
      known.delete(oldest);
    }
  }
}

function homeKey(key: string, trajectory: string): string {
  return `${key}\n${trajectory}`;
}

/** How many attempts have a row in it. */
function begun({ joined, trajectories }: OpenGroup): number {
  return joined + (trajectories?.withoutEnd ?? 0);
}

function isFull(group: OpenGroup): boolean {
  return begun(group) >= group.closesAt;
}

function isComplete({ joined, closesAt, trajectories }: OpenGroup | Absent): boolean {
  return joined >= closesAt && !trajectories?.incomplete;
}

function absentFrom(groups: OpenGroup[], since: number): Absent {
  const stored = new Map(
    groups.flatMap(({ trajectories }) => trajectories?.toStored() ?? []).map((one) => [one[0], one]),
  );
  const trajectories = stored.size > 0 ? Trajectories.fromStored([...stored.values()]) : undefined;
  return { joined: sumOf(groups, begun), closesAt: sumOf(groups, ({ closesAt }) => closesAt), since, trajectories };
}
