import { randomBytes } from "node:crypto";
import type { Settings } from "../config/settings.js";
import type { FinishedGroup } from "../core/batch.js";
import { JsonWriter } from "../core/json-writer.js";
import { writeGroup } from "../core/row.js";
import { badField, HttpError } from "./errors.js";

/** A finished group that waits to be acknowledged. */
export interface Entry {
  cursor: string;
  json: Buffer;
  receipts: string[] | undefined;
}

/** What an entry costs beside its text. */
const ENTRY_BYTES = 300;
const CHUNK_BYTES = 2 ** 18;

/** A run's finished groups, numbered from 1, until its consumer acknowledges them. */
export class Outbox {
  bytes = 0;
  /** The last group that was handed to a consumer. */
  delivered = 0;
  /** Cursors carry it, so that one from another process or run is never mistaken for ours. */
  readonly store = randomBytes(8).toString("hex");
  readonly #settings: Settings;
  readonly #entries: Entry[] = [];
  readonly #watchers = new Set<() => void>();
  #acknowledged = 0;
  #ended = false;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get size(): number {
    return this.#entries.length;
  }

  get last(): number {
    return this.#acknowledged + this.size;
  }

  get full(): boolean {
    const { max_unacknowledged, max_unacknowledged_bytes } = this.#settings.server;
    return this.size >= max_unacknowledged || this.bytes >= max_unacknowledged_bytes;
  }

  add(groups: readonly FinishedGroup[]): void {
    const out = new JsonWriter();
    for (const group of groups) {
      const cursor = `${this.store}-${this.last + 1}`;
      writeGroup(out, group, this.#settings.configHash, cursor);
      this.bytes += out.length + ENTRY_BYTES;
      this.#entries.push({ cursor, json: out.take(), receipts: group.receipts });
    }
    this.#notify();
  }

  /** No more groups will come. */
  end(): void {
    this.#ended = true;
    this.#notify();
  }

  /** The number of the group that a cursor names. `field` is where the request has it. */
  numberOf(cursor: unknown, field: string): number {
    const [, store, number] = /^([\da-f]{16})-(\d{1,15})$/.exec(typeof cursor === "string" ? cursor : "") ?? [];
    if (store === undefined) throw badField(field, "expected the cursor of a group from /v1/groups");
    if (store === this.store && Number(number) <= this.last) return Number(number);
    const message = "the cursor is from another run, or from before a restart that lost its groups";
    throw new HttpError(409, `${field}: ${message}`, { field });
  }

  /** Removes the groups up to a number, and returns them. */
  acknowledge(upTo: number): Entry[] {
    const released = this.#entries.splice(0, Math.max(0, upTo - this.#acknowledged));
    this.#acknowledged += released.length;
    for (const { json } of released) this.bytes -= json.length + ENTRY_BYTES;
    this.#notify();
    return released;
  }

  /** The unacknowledged groups that are there now, after a number. */
  *existing(after: number): Generator<Entry[]> {
    const { last } = this;
    for (let at = after; Math.max(at, this.#acknowledged) < last; ) {
      const chunk = this.#chunk(at, last);
      at = Math.max(at, this.#acknowledged) + chunk.length;
      yield chunk;
    }
  }

  /** The same, and then each as it comes. A wait of `quietMs` gives an empty list. */
  async *follow(after: number, quietMs: number, stop: AbortSignal): AsyncGenerator<Entry[]> {
    for (let at = after; !stop.aborted; ) {
      const chunk = this.#chunk(at, this.last);
      at = Math.max(at, this.#acknowledged) + chunk.length;
      if (chunk.length > 0) yield chunk;
      else if (this.#ended) return;
      else if (!(await this.changed(quietMs, stop))) yield [];
    }
  }

  /** Waits for anything to be added or acknowledged, and tells whether that came in time. */
  changed(withinMs: number, stop?: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (inTime: boolean): void => {
        clearTimeout(timer);
        this.#watchers.delete(watcher);
        stop?.removeEventListener("abort", watcher);
        resolve(inTime);
      };
      const watcher = (): void => settle(true);
      const timer = setTimeout(settle, withinMs, false);
      this.#watchers.add(watcher);
      stop?.addEventListener("abort", watcher);
    });
  }

  #chunk(after: number, last: number): Entry[] {
    const start = Math.max(0, after - this.#acknowledged);
    let end = start;
    for (let bytes = 0; end < last - this.#acknowledged && bytes < CHUNK_BYTES; end++) {
      bytes += (this.#entries[end] as Entry).json.length;
    }
    if (end > start) this.delivered = Math.max(this.delivered, this.#acknowledged + end);
    return this.#entries.slice(start, end);
  }

  #notify(): void {
    for (const watcher of this.#watchers) watcher();
  }
}
