import type { Settings } from "../config/settings.js";
import { type Filling, NO_SIZE, type OpenGroups } from "../core/batch.js";

/** Whether rollouts fit among the open groups. It plays one batch ahead of the collector, opening and closing them. */
export class Room {
  readonly #open: OpenGroups;
  readonly #limits: Settings["group"];
  readonly #defaultSize: number;
  /** The groups that the batch has touched. Those that it has closed are undefined. */
  readonly #touched = new Map<string, Filling | undefined>();
  #count: number;
  /** What the request at hand has changed, to be undone if it is refused. */
  #undo: (() => void)[] = [];

  constructor(open: OpenGroups, { group, estimator }: Settings) {
    this.#open = open;
    this.#count = open.count;
    this.#limits = group;
    this.#defaultSize = estimator === undefined ? 1 : (group.size ?? Number.POSITIVE_INFINITY);
  }

  /** Why `take` has refused. */
  get shortage(): string {
    const { max_open, max_bytes } = this.#limits;
    const what = this.#overBytes ? `open groups hold ${max_bytes} bytes` : `${max_open} groups are open`;
    return `${what}; let some close, or raise group.${this.#overBytes ? "max_bytes" : "max_open"}`;
  }

  has(key: string): boolean {
    return this.#find(key) !== undefined;
  }

  /** A count of 0 is a marker. What is `owed` always fits. */
  take(key: string, count: number, statedSize: number, owed: boolean): boolean {
    const before = this.#find(key);
    if (count === 0 && before === undefined) return true;
    const joined = (before?.joined ?? 0) + count;
    const closesAt = statedSize !== NO_SIZE || count === 0 ? statedSize : (before?.closesAt ?? this.#defaultSize);
    const after = joined >= closesAt ? undefined : { joined, closesAt };
    const opened = Number(after !== undefined) - Number(before !== undefined);
    const overflows = (count > 0 && this.#overBytes) || (opened > 0 && this.#count >= this.#limits.max_open);
    if (overflows && !owed) return false;
    this.#touched.set(key, after);
    this.#count += opened;
    this.#undo.push(() => {
      this.#touched.set(key, before);
      this.#count -= opened;
    });
    return true;
  }

  /** Ends a request. */
  settle(accepted: boolean): void {
    if (!accepted) for (const undo of this.#undo.reverse()) undo();
    this.#undo = [];
  }

  #find(key: string): Filling | undefined {
    return this.#touched.has(key) ? this.#touched.get(key) : this.#open.find(key);
  }

  get #overBytes(): boolean {
    return this.#open.bytes > this.#limits.max_bytes;
  }
}
