/** Bucket counts in a typed array. prom-client's labelled `observe` costs about as much as scoring a cheap rollout. */
export class Histogram {
  readonly bounds: readonly number[];
  /** For each bound, the values above the one before it and at most it. The last counts those above all. */
  readonly counts: Float64Array;
  sum = 0;

  constructor(bounds: readonly number[]) {
    this.bounds = bounds;
    this.counts = new Float64Array(bounds.length + 1);
  }

  observe(value: number): void {
    let bucket = 0;
    while (bucket < this.bounds.length && value > (this.bounds[bucket] as number)) bucket++;
    (this.counts[bucket] as number)++;
    this.sum += value;
  }
}

/** A total kept as two counters that only grow, since Prometheus reads any fall as a restart. */
export class SignedTotal {
  positive = 0;
  negative = 0;

  add(value: number): void {
    if (value >= 0) this.positive += value;
    else this.negative -= value;
  }

  get total(): number {
    return this.positive - this.negative;
  }
}

interface Cell<Key> {
  key: Key;
  count: number;
}

/** Counts by key. Each is in a cell of its own, so that adding to it is one look-up, or none if it was the last. */
export class Counts<Key> {
  readonly #cells = new Map<Key, Cell<Key>>();
  #last: Cell<Key> | undefined;

  add(key: Key, count = 1): void {
    let cell = this.#last?.key === key ? this.#last : this.#cells.get(key);
    if (cell === undefined) {
      cell = { key, count: 0 };
      this.#cells.set(key, cell);
    }
    cell.count += count;
    this.#last = cell;
  }

  get(key: Key): number {
    return this.#cells.get(key)?.count ?? 0;
  }

  get total(): number {
    return [...this].reduce((sum, [, count]) => sum + count, 0);
  }

  *[Symbol.iterator](): Generator<[Key, number]> {
    for (const [key, { count }] of this.#cells) yield [key, count];
  }
}
