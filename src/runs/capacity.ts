import type { Settings } from "../config/settings.js";
import { NO_SIZE } from "../model/assignment.js";
import type { Filling } from "../model/group.js";
import type { Collector } from "../pipeline/collect.js";
import type { Engine } from "../pipeline/engine.js";

/** Open groups may grow to twice `group.max_bytes` while they fill, and always to this. */
const LEAST_CEILING_BYTES = 64 * 2 ** 20;

/** One record, as far as room goes. A count of 0 is a marker. */
export interface Arrival {
  key: string;
  count: number;
  /** How many attempts it completes. */
  attempts: number;
  size: number;
}

/** The groups of which a request has had a record turned away. Those whose last record it has been are undefined. */
export type TurnedAway = Map<string, Filling | undefined>;

/**
 * Whether rollouts fit among the open groups. It plays one batch ahead of the collector, opening and closing them.
 * Only their missing members can close groups whole, so the limits hold back new groups and let those in.
 */
export class Capacity {
  /** Whether the request at hand has brought something that a group was waiting for. */
  awaited = false;
  readonly #open: Collector;
  readonly #limits: Settings["group"];
  readonly #defaultSize: number;
  /** The groups that the batch has touched. Those that it has closed are undefined. */
  readonly #touched = new Map<string, Filling | undefined>();
  #count: number;
  /** What the request at hand has changed, to be undone if it is refused. */
  readonly #before = new Map<string, Filling | undefined>();
  #countBefore: number;

  constructor(open: Collector, { settings: { group }, formsGroups }: Pick<Engine, "settings" | "formsGroups">) {
    this.#open = open;
    this.#count = this.#countBefore = open.count;
    this.#limits = group;
    this.#defaultSize = formsGroups ? (group.size ?? Number.POSITIVE_INFINITY) : 1;
  }

  /** Why `take` has refused. */
  get shortage(): string {
    const { max_open, max_bytes } = this.#limits;
    const what = this.#overBytes ? `open groups hold ${max_bytes} bytes` : `${max_open} groups are open`;
    return `${what}; let some close, or raise group.${this.#overBytes ? "max_bytes" : "max_open"}`;
  }

  has(key: string): boolean {
    const filling = this.#find(key);
    return filling !== undefined && !filling.late;
  }

  /** What is `owed` always fits. */
  take(arrival: Arrival, owed: boolean): boolean {
    const { key, count } = arrival;
    const before = this.#find(key);
    if (count === 0 && before === undefined) return true;
    const after = this.#joined(before, arrival);
    const grows = count > 0 && after !== undefined && !after.late;
    if (grows && !owed && !(before === undefined ? this.#mayOpen : this.#mayGrow(key))) return false;
    if (!this.#before.has(key)) {
      this.#before.set(key, before);
      this.awaited ||= before !== undefined;
    }
    this.#touched.set(key, after);
    if (!before?.late) this.#count += Number(after !== undefined) - Number(before !== undefined);
    return true;
  }

  /** Notes a record that was not taken. */
  turnAway(arrival: Arrival, turnedAway: TurnedAway): void {
    const { key } = arrival;
    turnedAway.set(key, this.#joined(turnedAway.get(key) ?? this.#find(key), arrival));
  }

  /** Ends a request. */
  settle(accepted: boolean): void {
    if (accepted) this.#countBefore = this.#count;
    else for (const [key, filling] of this.#before) this.#touched.set(key, filling);
    this.#count = this.#countBefore;
    this.#before.clear();
    this.awaited = false;
  }

  #find(key: string): Filling | undefined {
    return this.#touched.has(key) ? this.#touched.get(key) : this.#open.membership.find(key);
  }

  #joined(before: Filling | undefined, { count, attempts, size }: Arrival): Filling | undefined {
    const joined = (before?.joined ?? 0) + attempts;
    const closesAt = size !== NO_SIZE || count === 0 ? size : (before?.closesAt ?? this.#defaultSize);
    return joined >= closesAt ? undefined : { joined, closesAt, late: before?.late };
  }

  get #overBytes(): boolean {
    return this.#open.bytes > this.#limits.max_bytes;
  }

  get #mayOpen(): boolean {
    return !this.#overBytes && this.#count < this.#limits.max_open;
  }

  /** Past the ceiling, groups fill one at a time, and those that must wait their turn do not time out meanwhile. */
  #mayGrow(key: string): boolean {
    const ceiling = Math.max(2 * this.#limits.max_bytes, LEAST_CEILING_BYTES);
    if (this.#open.bytes <= ceiling) return true;
    const oldest = this.#open.membership.oldest();
    if (oldest?.key === key) return oldest.bytes <= ceiling;
    this.#open.membership.postpone(key);
    return false;
  }
}
