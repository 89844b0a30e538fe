// Real numbers that are exact for as long as they can be.
import { type Budget, MAX_EXACT_BITS, TOO_LARGE, UNDEFINED } from "../limits.js";
import * as fixed from "./fixed.js";

/** n / d with d > 0, not in lowest terms: reducing large fractions costs more than it saves. */
export interface Real {
  n: bigint;
  d: bigint;
  exact: boolean;
}

export function ratio(n: bigint, d = 1n): Real {
  return { n, d, exact: true };
}

export const ZERO = ratio(0n);
export const ONE = ratio(1n);
export const HALF = ratio(1n, 2n);

export function negated({ n, d, exact }: Real): Real {
  return { n: -n, d, exact };
}

export function magnitude(value: Real): Real {
  return value.n < 0n ? negated(value) : value;
}

export function toDouble({ n, d }: Real): number {
  const quotient = Number(n) / Number(d);
  if (Number.isFinite(quotient) && quotient !== 0) return quotient;
  // A part may be too long for a double when the whole is not.
  return n === 0n ? 0 : (n < 0n ? -1 : 1) * 2 ** (fixed.log2(n) - fixed.log2(d));
}

const SMALL = 1n << 200n;
const MINUS_SMALL = -SMALL;

export const FIRST_PRECISION = 272;
/** Thrown when `Reals.needed` has passed the precision in use. */
export const IMPRECISE = new Error("imprecise");

/**
 * Arithmetic at one precision. If all the numbers that meet an approximation lie between 2^-s and 2^s, it works to
 * 4s + 160 bits, and takes a difference below 2^-(2s + 96) as zero. Precision thus follows the problem: it tells
 * 1 + e^-500 from 1, and √(10^100 + 1) from 10^50.
 */
export class Reals {
  /** The precision that the numbers seen so far call for. */
  needed = 0;
  /** Whether any result was approximate. */
  approximated = false;
  readonly #precision: number;
  readonly #bits: bigint;
  readonly #one: bigint;
  readonly #budget: Budget;

  constructor(precision: number, budget: Budget) {
    this.#precision = precision;
    this.#bits = BigInt(precision);
    this.#one = 1n << this.#bits;
    this.#budget = budget;
  }

  add(a: Real, b: Real): Real {
    if (a.n === 0n || b.n === 0n) return a.n === 0n ? b : a;
    if (a.exact && b.exact)
      return a.d === b.d ? this.#exact(a.n + b.n, a.d) : this.#exact(a.n * b.d + b.n * a.d, a.d * b.d);
    return this.#unlessNoise(this.#fixed(a) + this.#fixed(b));
  }

  subtract(a: Real, b: Real): Real {
    return this.add(a, negated(b));
  }

  multiply(a: Real, b: Real): Real {
    if (a.n === 0n || b.n === 0n) return ZERO;
    if (a.exact && b.exact) return this.#exact(a.n * b.n, a.d * b.d);
    const product = this.#fixed(a) * this.#fixed(b);
    this.#reach(fixed.log2(product) - 2 * this.#precision);
    return this.#approximate(product >> this.#bits);
  }

  divide(a: Real, b: Real): Real {
    if (b.n === 0n) throw UNDEFINED;
    return this.multiply(a, { n: b.n < 0n ? -b.d : b.d, d: b.n < 0n ? -b.n : b.n, exact: b.exact });
  }

  /** For an exact base and an exponent that is not negative. */
  power({ n, d }: Real, exponent: bigint): Real {
    const bits = Math.max(fixed.log2(n), fixed.log2(d));
    if (bits === 0) return ratio(exponent === 0n || (n < 0n && exponent % 2n === 0n) ? 1n : n);
    if (bits * Number(exponent) > MAX_EXACT_BITS) throw TOO_LARGE;
    return this.#exact(n ** exponent, d ** exponent);
  }

  /** The product of the integers from `from` to `to`. */
  product(from: bigint, to: bigint): Real {
    if (to < from) return ONE;
    const bits = Number(to - from + 1n) * Math.max(1, fixed.log2(to) - 1.5);
    if (bits > MAX_EXACT_BITS) throw TOO_LARGE;
    this.#budget.spend(2 * Number(to - from) + stepsFor(bits));
    const range = (low: bigint, high: bigint): bigint =>
      low === high ? low : range(low, (low + high) >> 1n) * range(((low + high) >> 1n) + 1n, high);
    return this.#exact(range(from, to), 1n);
  }

  /** The value, if it is a whole number. */
  integer(value: Real): bigint | undefined {
    if (value.exact) return value.d === 1n ? value.n : value.n % value.d === 0n ? value.n / value.d : undefined;
    const nearest = floorDivide(2n * value.n + value.d, 2n * value.d);
    return this.subtract(value, ratio(nearest)).n === 0n ? nearest : undefined;
  }

  floor(value: Real): bigint {
    return this.integer(value) ?? floorDivide(value.n, value.d);
  }

  gcd(first: bigint, second: bigint): bigint {
    let a = first < 0n ? -first : first;
    let b = second < 0n ? -second : second;
    const cost = 1 + Math.max(fixed.log2(a), fixed.log2(b), 0) / 500;
    while (b !== 0n) {
      this.#budget.spend(cost);
      const remainder = a % b;
      a = b;
      b = remainder;
    }
    return a;
  }

  sqrt(value: Real): Real {
    if (value.exact) {
      const { n: square } = this.#exact(value.n * value.d, 1n);
      this.#budget.spend(4 * stepsFor(fixed.log2(square)));
      const root = fixed.integerSqrt(square);
      if (root * root === square) return ratio(root, value.d);
    }
    this.#budget.spend(8 * stepsFor(2 * this.#precision));
    return this.#approximate(fixed.integerSqrt(this.#fixed(value) << this.#bits));
  }

  pi(): Real {
    return this.#approximate(fixed.pi(this.#bits));
  }

  exp(value: Real): Real {
    if (value.n === 0n) return ONE;
    this.#reach(toDouble(value) * Math.LOG2E);
    return this.#approximate(fixed.exp(this.#forSeries(value, 1), this.#bits));
  }

  /** For a positive value. */
  ln(value: Real): Real {
    return this.#unlessNoise(fixed.ln(this.#forSeries(value, 3), this.#bits));
  }

  cosSin(value: Real): [cos: Real, sin: Real] {
    if (value.n === 0n) return [ONE, ZERO];
    const [cos, sin] = fixed.cosSin(this.#forSeries(value, 1.5) % (2n * fixed.pi(this.#bits)), this.#bits);
    return [this.#unlessNoise(cos), this.#unlessNoise(sin)];
  }

  atan2(y: Real, x: Real): Real {
    if (y.n === 0n) return x.n < 0n ? this.pi() : ZERO;
    return this.#unlessNoise(fixed.atan2(this.#forSeries(y, 4.5), this.#fixed(x), this.#bits));
  }

  #exact(n: bigint, d: bigint): Real {
    const bits = n < SMALL && n > MINUS_SMALL && d < SMALL ? 0 : Math.max(fixed.log2(n), fixed.log2(d));
    if (bits > MAX_EXACT_BITS) throw TOO_LARGE;
    this.#budget.spend(stepsFor(bits));
    return { n, d, exact: true };
  }

  #fixed({ n, d, exact }: Real): bigint {
    if (n === 0n || (d === this.#one && !exact)) return n;
    const below = fixed.log2(d);
    this.#reach(fixed.log2(n) - below);
    // A long fraction may lie very close to an irrational number.
    if (exact) this.#reach(below / 2);
    return (n << this.#bits) / d;
  }

  #forSeries(value: Real, cost: number): bigint {
    this.#budget.spend(cost * (60 + this.#precision ** 2 / 2500));
    return this.#fixed(value);
  }

  #unlessNoise(scaled: bigint): Real {
    const size = fixed.log2(scaled) - this.#precision;
    this.approximated = true;
    if (size < -(this.#precision / 2 + 16)) return ZERO;
    this.#reach(size);
    return this.#approximate(scaled);
  }

  #approximate(scaled: bigint): Real {
    this.#budget.spend(2 * stepsFor(this.#precision));
    this.approximated = true;
    return { n: scaled, d: this.#one, exact: false };
  }

  #reach(log2: number): void {
    this.needed = Math.max(this.needed, 4 * Math.abs(log2) + 160);
    if (this.needed > this.#precision) throw IMPRECISE;
  }
}

function stepsFor(bits: number): number {
  return bits < 256 ? 2 : 3 + (bits / 64) ** 1.6 / 20;
}

function floorDivide(n: bigint, d: bigint): bigint {
  return n >= 0n || n % d === 0n ? n / d : n / d - 1n;
}
