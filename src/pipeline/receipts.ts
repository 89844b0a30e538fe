export interface ReceiptOptions {
  /** How long a receipt is kept after its group was acknowledged. */
  windowMs: number;
  /** How many such receipts are kept. Past it, the oldest go early. */
  most: number;
  clock?: () => number;
}

/** Remembers which records a run has taken, so that a retry counts once. */
export class Receipts {
  readonly options: Required<ReceiptOptions>;
  readonly #fingerprints = new Map<string, number>();
  /** The receipts of acknowledged groups, oldest first from `#first`, and when each expires. */
  #released: string[] = [];
  #expiries: number[] = [];
  #first = 0;

  constructor({ windowMs, most, clock = () => performance.now() }: ReceiptOptions) {
    this.options = { windowMs, most, clock };
  }

  get size(): number {
    return this.#fingerprints.size;
  }

  /** The fingerprint of the content that came with a receipt, if any did. */
  get(receipt: string): number | undefined {
    return this.#fingerprints.get(receipt);
  }

  add(receipt: string, fingerprint: number): void {
    this.#fingerprints.set(receipt, fingerprint);
  }

  /** For an owner that keeps the window itself, in the place of `release`. */
  forget(receipts: readonly string[]): void {
    for (const receipt of receipts) this.#fingerprints.delete(receipt);
  }

  /** Starts the window for the receipts of an acknowledged group. */
  release(receipts: readonly string[] | undefined): void {
    if (receipts === undefined) return;
    const expiry = this.options.clock() + this.options.windowMs;
    for (const receipt of receipts) {
      this.#released.push(receipt);
      this.#expiries.push(expiry);
    }
  }

  expire(): void {
    const now = this.options.clock();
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
