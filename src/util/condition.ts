/** Waits for a change of state. Whoever makes it calls `notify`. */
export class Condition {
  readonly #waiting = new Set<() => void>();

  readonly notify = (): void => {
    for (const wake of this.#waiting) wake();
  };

  /** Calls back at every `notify` from now on. */
  listen(onChange: () => void): void {
    this.#waiting.add(onChange);
  }

  async until(holds: () => boolean): Promise<void> {
    while (!holds()) await this.next();
  }

  /** Waits for the next `notify`, or for `stop`. Gives false if `withinMs` passed first. */
  next(withinMs?: number, stop?: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const settle = (inTime: boolean): void => {
        clearTimeout(timer);
        this.#waiting.delete(wake);
        stop?.removeEventListener("abort", wake);
        resolve(inTime);
      };
      const wake = (): void => settle(true);
      const timer = withinMs === undefined ? undefined : setTimeout(settle, withinMs, false);
      this.#waiting.add(wake);
      stop?.addEventListener("abort", wake);
    });
  }
}
