/** Time for which this whole process was suspended counts against nobody, so no interval counts for more than this. */
const MOST_ELAPSED_MS = 200;

/** Calls `inspect` at intervals, with the time since the last call, for as long as there is work to watch. */
export class Watchdog {
  readonly #intervalMs: number;
  readonly #inspect: (elapsedMs: number) => void;
  #timer: NodeJS.Timeout | undefined;

  constructor(intervalMs: number, inspect: (elapsedMs: number) => void) {
    this.#intervalMs = intervalMs;
    this.#inspect = inspect;
  }

  /** Does nothing if it is already running. */
  start(): void {
    if (this.#timer !== undefined) return;
    let watchedAt = performance.now();
    this.#timer = setInterval(() => {
      const now = performance.now();
      const elapsed = Math.min(now - watchedAt, MOST_ELAPSED_MS);
      watchedAt = now;
      this.#inspect(elapsed);
    }, this.#intervalMs);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
