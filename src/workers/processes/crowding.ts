/** How many calls had been answered at some moment, and how many of those had taken over half of their time. */
export interface Snapshot {
  answered: number;
  slow: number;
}

/**
 * Finds how many calls an async function can have at once. One with a semaphore of its own makes them queue where their
 * time is running, and a time-out must not depend on how many others there were.
 */
export class Crowding {
  limit: number;
  readonly #most: number;
  readonly #counts: Snapshot = { answered: 0, slow: 0 };

  constructor(most: number) {
    this.limit = this.#most = most;
  }

  snapshot(): Snapshot {
    return { ...this.#counts };
  }

  /** `used` is the share of its time that the call took. */
  answered(used: number): void {
    this.#counts.answered++;
    if (used > 0.5) this.#counts.slow++;
    if (this.limit < this.#most && (used * (this.limit + 1)) / this.limit < 0.7) this.limit++;
  }

  /** Whether a call that began at the snapshot may have timed out in a queue. If so, fewer are sent from now on. */
  explains(since: Snapshot): boolean {
    // Beside a call that hangs, the others are as quick as ever.
    if (this.#counts.slow === since.slow) return false;
    this.limit = Math.min(this.limit, Math.ceil((this.#counts.answered - since.answered) / 2));
    return true;
  }
}
