import { randomBytes } from "node:crypto";
import type { ServerSettings } from "../config/settings.js";
import { Condition } from "../util/condition.js";
import { firstWhere } from "../util/lists.js";
import { Refusal } from "./refusal.js";

/** A finished group that waits to be acknowledged. */
export interface OutboxGroup {
  number: number;
  cursor: string;
  json: Buffer;
  idempotencyKeys: string[] | undefined;
}

/** What a group costs beside its text. */
const GROUP_BYTES = 300;
const CHUNK_BYTES = 2 ** 18;

export function newStoreId(): string {
  return randomBytes(8).toString("hex");
}

/** A run's finished groups, by ascending numbers, until its consumer acknowledges them. */
export class Outbox {
  /** Cursors carry it, so that one from another store or run is never mistaken for ours. */
  readonly storeId: string;
  bytes = 0;
  /** The number of the last group that was added, and of the last that was handed to a consumer. */
  last = 0;
  delivered = 0;
  acknowledged = 0;
  /** Notified when anything is added or acknowledged. */
  readonly changed = new Condition();
  readonly #settings: ServerSettings;
  readonly #groups: OutboxGroup[] = [];
  #ended = false;

  constructor(settings: ServerSettings, storeId = newStoreId()) {
    this.#settings = settings;
    this.storeId = storeId;
  }

  get size(): number {
    return this.#groups.length;
  }

  countUpTo(number: number): number {
    return firstWhere(this.#groups, (group) => group.number > number);
  }

  get undelivered(): number {
    return this.size - this.countUpTo(this.delivered);
  }

  get full(): boolean {
    const { max_unacknowledged, max_unacknowledged_bytes } = this.#settings;
    return this.size >= max_unacknowledged || this.bytes >= max_unacknowledged_bytes;
  }

  /**
   * Groups' records, numbered from `first`. Any that are acknowledged already are left out. A store that may lose groups
   * and use their numbers again gives an `epoch`, which tells their cursors apart.
   */
  add(first: number, records: readonly Buffer[], idempotencyKeys: (string[] | undefined)[] = [], epoch = ""): void {
    for (const [index, record] of records.entries()) {
      const number = first + index;
      if (number <= this.last) continue;
      const cursor = `${this.storeId}-${number}${epoch && `-${epoch}`}`;
      const json = Buffer.concat([record.subarray(0, -1), Buffer.from(`,"cursor":"${cursor}"}`)]);
      this.bytes += json.length + GROUP_BYTES;
      this.#groups.push({ number, cursor, json, idempotencyKeys: idempotencyKeys[index] });
      this.last = number;
    }
    this.changed.notify();
  }

  /** No more groups will come. */
  end(): void {
    this.#ended = true;
    this.changed.notify();
  }

  knows(cursor: unknown): boolean {
    const [storeId, number] = partsOf(cursor);
    const held = this.#groups[this.countUpTo(number) - 1];
    return storeId === this.storeId && number <= this.last && (held === undefined || held.cursor === cursor);
  }

  /** The number of the group that a cursor names. `field` is where the request has it. */
  numberOf(cursor: unknown, field: string): number {
    if (!this.knows(cursor)) throw unknownCursor(cursor, field);
    return partsOf(cursor)[1];
  }

  /** Removes the groups up to a number, and returns them. */
  acknowledge(upTo: number): OutboxGroup[] {
    const released = this.#groups.splice(0, this.countUpTo(upTo));
    this.acknowledged = Math.max(this.acknowledged, upTo);
    this.last = Math.max(this.last, upTo);
    for (const { json } of released) this.bytes -= json.length + GROUP_BYTES;
    this.changed.notify();
    return released;
  }

  /** The unacknowledged groups that are there now, after a number. */
  *existing(after: number): Generator<OutboxGroup[]> {
    const { last } = this;
    for (
      let chunk = this.#chunk(after, last);
      chunk.length > 0;
      chunk = this.#chunk((chunk.at(-1) as OutboxGroup).number, last)
    ) {
      yield chunk;
    }
  }

  /** The same, and then each as it comes. A wait of `quietMs` gives an empty list. */
  async *follow(after: number, quietMs: number, stop: AbortSignal): AsyncGenerator<OutboxGroup[]> {
    for (let at = after; !stop.aborted; ) {
      const chunk = this.#chunk(at, this.last);
      at = chunk.at(-1)?.number ?? at;
      if (chunk.length > 0) yield chunk;
      else if (this.#ended) return;
      else if (!(await this.changed.next(quietMs, stop))) yield [];
    }
  }

  #chunk(after: number, last: number): OutboxGroup[] {
    const [start, most] = [this.countUpTo(after), this.countUpTo(last)];
    let end = start;
    for (let bytes = 0; end < most && bytes < CHUNK_BYTES; end++)
      bytes += (this.#groups[end] as OutboxGroup).json.length;
    const chunk = this.#groups.slice(start, end);
    this.delivered = Math.max(this.delivered, chunk.at(-1)?.number ?? 0);
    return chunk;
  }
}

export function unknownCursor(cursor: unknown, field: string): Refusal {
  if (partsOf(cursor)[0] === undefined)
    return new Refusal("bad_cursor", "expected the cursor of a group from /v1/groups", field);
  const message = "the cursor is from another run, or from before a restart that lost its groups";
  return new Refusal("other_store", message, field);
}

function partsOf(cursor: unknown): [storeId: string | undefined, number: number] {
  const [, storeId, number] =
    /^([\da-f]{16})-(\d{1,15})(?:-[\da-f]+)?$/.exec(typeof cursor === "string" ? cursor : "") ?? [];
  return [storeId, Number(number)];
}
