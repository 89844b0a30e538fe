/** Lets a limited number of holders in at once, in the order they asked. */
export class Slots {
  /** A change holds from the next `take` or `give`. */
  limit: number;
  #taken = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(limit: number) {
    this.limit = limit;
  }

  take(): Promise<void> {
    return new Promise((granted) => {
      this.#waiting.push(granted);
      this.#grant();
    });
  }

  give(): void {
    this.#taken--;
    this.#grant();
  }

  #grant(): void {
    while (this.#waiting.length > 0 && this.#taken < this.limit) {
      this.#taken++;
      this.#waiting.shift()?.();
    }
  }
}
