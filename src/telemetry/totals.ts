import { sumOf } from "../util/lists.js";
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

export class Counts<Key> extends Map<Key, number> {
  add(key: Key, count = 1): void {
    this.set(key, this.get(key) + count);
  }

  override get(key: Key): number {
    return super.get(key) ?? 0;
  }

  get total(): number {
    return sumOf(this.values(), (count) => count);
  }
}
