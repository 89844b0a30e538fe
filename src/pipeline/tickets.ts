import type { Gathering } from "./membership.js";

/** Tells each group which stored records it is made from, so that they are kept until it has been delivered. */
export class Tickets {
  readonly #timeoutMs: number;
  readonly #onUnused: (ticket: number) => void;
  /** Markers that came ahead of their groups, oldest first. */
  readonly #ahead = new Map<string, { ticket: number; since: number }>();
  #time = 0;

  constructor(timeoutMs: number, onUnused: (ticket: number) => void) {
    this.#timeoutMs = timeoutMs;
    this.#onUnused = onUnused;
  }

  addRecord(ticket: number, group: Gathering): void {
    group.tickets ??= [];
    group.tickets.push(ticket);
    const marker = this.#ahead.size > 0 ? this.#ahead.get(group.key) : undefined;
    if (marker === undefined) return;
    group.tickets.push(marker.ticket);
    this.#ahead.delete(group.key);
  }

  addMarker(ticket: number, key: string, group: Gathering | "next" | undefined): void {
    if (group === undefined) this.#onUnused(ticket);
    else if (group !== "next") this.addRecord(ticket, group);
    else {
      this.#forget(key);
      this.#ahead.set(key, { ticket, since: this.#time });
    }
  }

  advanceTo(time: number): void {
    this.#time = time;
    for (const [key, { since }] of this.#ahead) {
      if (time - since < this.#timeoutMs) break;
      this.#forget(key);
    }
  }

  #forget(key: string): void {
    const marker = this.#ahead.get(key);
    if (marker !== undefined) this.#onUnused(marker.ticket);
    this.#ahead.delete(key);
  }
}
