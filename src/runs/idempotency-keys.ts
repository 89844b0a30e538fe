interface SeenKeysOptions {
  /** How long an idempotency key is kept after its group was acknowledged. */
  windowMs: number;
  /** How many such idempotency keys are kept. Past it, the oldest go early. */
  most: number;
}

/** Remembers which records a run has taken, so that a retry counts once. */
export class SeenKeys {
  readonly options: SeenKeysOptions;
  readonly #fingerprints = new Map<string, number>();
  /** The idempotency keys of acknowledged groups, oldest first from `#first`, and when each expires. */
  #released: string[] = [];
  #expiries: number[] = [];
  #first = 0;

  constructor(options: SeenKeysOptions) {
    this.options = options;
  }

  /** The fingerprint of the content that came with an idempotency key, if any did. */
  get(idempotencyKey: string): number | undefined {
    return this.#fingerprints.get(idempotencyKey);
  }

  add(idempotencyKey: string, fingerprint: number): void {
    this.#fingerprints.set(idempotencyKey, fingerprint);
  }

  /** For an owner that keeps the window itself, in the place of `release`. */
  forget(idempotencyKeys: readonly string[]): void {
    for (const idempotencyKey of idempotencyKeys) this.#fingerprints.delete(idempotencyKey);
  }

  /** Starts the window for the idempotency keys of an acknowledged group. */
  release(idempotencyKeys: readonly string[] | undefined): void {
    if (idempotencyKeys === undefined) return;
    const expiry = performance.now() + this.options.windowMs;
    for (const idempotencyKey of idempotencyKeys) {
      this.#released.push(idempotencyKey);
      this.#expiries.push(expiry);
    }
  }

  expire(): void {
    const now = performance.now();
    const overflow = this.#released.length - this.options.most;
    while (this.#first < overflow || (this.#expiries[this.#first] ?? Number.POSITIVE_INFINITY) <= now) {
      this.#fingerprints.delete(this.#released[this.#first++] as string);
    }
    if (this.#first < this.#released.length / 4) return;
    this.#released = this.#released.slice(this.#first);
    this.#expiries = this.#expiries.slice(this.#first);
    this.#first = 0;
  }
}
