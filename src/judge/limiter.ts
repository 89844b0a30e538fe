import { setTimeout as sleep } from "node:timers/promises";
import { Slots } from "../util/slots.js";
import { DEFAULT_CONCURRENCY, type JudgeSettings } from "./settings.js";

/** The limits of one endpoint. Where its users state different ones, the lowest holds. */
export class Limiter {
  readonly slots = new Slots(DEFAULT_CONCURRENCY);
  #most: number | undefined;
  #intervalMs = 0;
  #nextAt = 0;

  tighten({ max_concurrent, max_per_minute }: JudgeSettings): void {
    if (max_concurrent !== undefined) this.#most = Math.min(this.#most ?? max_concurrent, max_concurrent);
    this.slots.setLimit(this.#most ?? DEFAULT_CONCURRENCY);
    if (max_per_minute !== undefined) this.#intervalMs = Math.max(this.#intervalMs, 60_000 / max_per_minute);
  }

  /** Waits for this request's turn. Turns are evenly spaced, since servers enforce a minute's limit by the second. */
  async pace(): Promise<void> {
    const now = performance.now();
    const turn = Math.max(now, this.#nextAt);
    this.#nextAt = turn + this.#intervalMs;
    if (turn > now) await sleep(turn - now, undefined, { ref: false });
  }
}
