/** Lets a limited number of holders in at once, in the order they asked. */
export class Slots {
  #limit: number;
  #taken = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  setLimit(limit: number): void {
    this.#limit = limit;
    this.#grant();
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

  async within<Value>(work: () => Promise<Value>): Promise<Value> {
    await this.take();
    return work().finally(() => this.give());
  }

  #grant(): void {
    while (this.#waiting.length > 0 && this.#taken < this.#limit) {
      this.#taken++;
      this.#waiting.shift()?.();
    }
  }
}
