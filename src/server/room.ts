import type { Settings } from "../config/settings.js";
import { NO_SIZE, type OpenGroups } from "../core/batch.js";

/** Whether one batch's rollouts fit among the open groups. Those that join an open group always have room by count. */
export class Room {
  readonly #open: OpenGroups;
  readonly #limits: Settings["group"];
  readonly #defaultSize: number;
  /** The groups that this batch has opened and not filled, with their counts. */
  readonly #opened = new Map<string, number>();

  constructor(open: OpenGroups, { group, estimator }: Settings) {
    this.#open = open;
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
    return this.#opened.has(key) || this.#open.has(key);
  }

  take(key: string, count: number, statedSize: number): boolean {
    if (this.#overBytes) return false;
    if (this.#open.has(key)) return true;
    const joined = (this.#opened.get(key) ?? 0) + count;
    if (joined >= (statedSize === NO_SIZE ? this.#defaultSize : statedSize)) this.#opened.delete(key);
    else if (joined > count || this.#open.count + this.#opened.size < this.#limits.max_open)
      this.#opened.set(key, joined);
    else return false;
    return true;
  }

  get #overBytes(): boolean {
    return this.#open.bytes > this.#limits.max_bytes;
  }
}
