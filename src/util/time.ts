import { setTimeout as sleep } from "node:timers/promises";

const ORIGIN = Number(process.hrtime.bigint()) / 1e6 - performance.now();

/** Milliseconds on a clock that never steps, and reads the same on every thread. */
export function now(): number {
  return ORIGIN + performance.now();
}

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

/** Waits for the work, but no longer than this. Tells whether it was done in time. */
export async function atMost(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, milliseconds, false)));
  return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
}
