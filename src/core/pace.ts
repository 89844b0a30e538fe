import { setTimeout as sleep } from "node:timers/promises";

/** Keeps some time between one costly step and the next, so that work gathers under load and never waits otherwise. */
export class Pace {
  readonly #betweenMs: number;
  #lastAt = Number.NEGATIVE_INFINITY;

  constructor(betweenMs: number) {
    this.#betweenMs = betweenMs;
  }

  get waitMs(): number {
    return Math.max(0, this.#lastAt + this.#betweenMs - performance.now());
  }

  mark(): void {
    this.#lastAt = performance.now();
  }

  async step(): Promise<void> {
    const { waitMs } = this;
    if (waitMs > 0) await sleep(waitMs);
    this.mark();
  }
}
