import { moments } from "../../advantages/statistics.js";

/** The count, mean, deviation and range of a stream of numbers. */
export class Running {
  count = 0;
  mean = 0;
  least = Number.POSITIVE_INFINITY;
  most = Number.NEGATIVE_INFINITY;
  #squares = 0;

  add(value: number): void {
    const gap = value - this.mean;
    this.mean += gap / ++this.count;
    this.#squares += gap * (value - this.mean);
    if (value < this.least) this.least = value;
    if (value > this.most) this.most = value;
  }

  merge(other: Running): this {
    if (other.count === 0) return this;
    const gap = other.mean - this.mean;
    const share = other.count / (this.count + other.count);
    this.#squares += other.#squares + gap * gap * this.count * share;
    this.mean += gap * share;
    this.count += other.count;
    this.least = Math.min(this.least, other.least);
    this.most = Math.max(this.most, other.most);
    return this;
  }

  get meanOrNull(): number | null {
    return this.count === 0 ? null : this.mean;
  }

  /** The sample deviation. */
  get std(): number {
    return this.count < 2 ? 0 : Math.sqrt(this.#squares / (this.count - 1));
  }
}

/** Sums of products of columns, each less its group's mean. Only differences within a group reach the gradient. */
export class WithinGroups {
  readonly products: number[][];

  constructor(columns: number) {
    this.products = Array.from({ length: columns }, () => new Array(columns).fill(0));
  }

  add(columns: number[][]): void {
    const centred = columns.map(centre);
    centred.forEach((first, i) => {
      centred.forEach((second, j) => {
        if (first === undefined || second === undefined) return;
        let sum = 0;
        for (let seat = 0; seat < first.length; seat++) sum += (first[seat] as number) * (second[seat] as number);
        ((this.products[i] as number[])[j] as number) += sum;
      });
    });
  }

  merge(other: WithinGroups): void {
    for (const [i, row] of this.products.entries()) for (const j of row.keys()) (row[j] as number) += other.at(i, j);
  }

  at(i: number, j: number): number {
    return this.products[i]?.[j] ?? 0;
  }
}

/** Nothing for a flat column, whose rounding errors must not pass for variance. */
function centre(values: number[]): number[] | undefined {
  const { mean, flat } = moments(values);
  return flat ? undefined : values.map((value) => value - mean);
}
