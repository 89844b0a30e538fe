import type { Settings } from "../config/settings.js";
import { Slots } from "../util/slots.js";
/**
 * The one channel that runs against the flow. A batch needs a credit to enter and gives it back once it is scored.
 * Waiting for its groups to finish instead would deadlock, since they may need rollouts that have yet to enter.
 */
export class Credits extends Slots {
  readonly #closing = new AbortController();
  /** Aborts when sources should hand over what they have already read, and end. */
  readonly closed = this.#closing.signal;
  readonly #count: number;
  readonly #holds = new Set<object>();

  /** They close when `stop` aborts. `AbortSignal.any` would let a time-out's signal be collected before it fires. */
  constructor(count: number, stop?: AbortSignal) {
    super(count);
    this.#count = count;
    stop?.addEventListener("abort", () => this.close(), { signal: this.closed });
    if (stop?.aborted) this.close();
  }

  /** Grants nothing for as long as any holder has last said that it is full. So a sink slows the producer. */
  readonly holdWhile = (holder: object, isFull: boolean): void => {
    if (isFull) this.#holds.add(holder);
    else this.#holds.delete(holder);
    this.setLimit(this.#holds.size > 0 ? 0 : this.#count);
  };

  close(): void {
    this.#closing.abort();
  }
}

/** For files and programs: one batch on each worker and one waiting for it. A stuck worker pins only its own. */
export function inputCredits({ scoring }: Settings, stop?: AbortSignal): Credits {
  return new Credits(2 * scoring.workers + 1, stop);
}
