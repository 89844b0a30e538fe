/**
 * The one channel that runs against the flow. A batch needs a credit to enter and gives it back once it is scored.
 * Waiting for its groups to finish instead would deadlock, since they may need rollouts that have yet to enter.
 */
export class Credits {
  readonly #closing = new AbortController();
  #available: number;
  #holds = 0;
  #waiting: (() => void)[] = [];

  constructor(count: number) {
    this.#available = count;
  }

  /** Aborts when sources should hand over what they have already read, and end. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  take(): Promise<void> {
    return new Promise((granted) => {
      this.#waiting.push(granted);
      this.#grant();
    });
  }

  give(): void {
    this.#available++;
    this.#grant();
  }

  /** Grants nothing until the returned function is called. This is how a full sink slows the producer. */
  hold(): () => void {
    let held = true;
    this.#holds++;
    return () => {
      if (held) this.#holds--;
      held = false;
      this.#grant();
    };
  }

  close(): void {
    this.#closing.abort();
  }

  #grant(): void {
    while (this.#holds === 0 && this.#available > 0 && this.#waiting.length > 0) {
      this.#available--;
      this.#waiting.shift()?.();
    }
  }
}
