import { TOO_LARGE, UNDEFINED } from "../limits.js";
import { HALF, magnitude, negated, ONE, type Real, type Reals, ratio, ZERO } from "./reals.js";

export interface Complex {
  re: Real;
  im: Real;
}

export function real(re: Real): Complex {
  return { re, im: ZERO };
}

export function whole(value: bigint): Complex {
  return real(ratio(value));
}

export const I: Complex = { re: ZERO, im: ONE };

export function isReal({ im }: Complex): boolean {
  return im.n === 0n;
}

export function isZero({ re, im }: Complex): boolean {
  return re.n === 0n && im.n === 0n;
}

export function opposite({ re, im }: Complex): Complex {
  return { re: negated(re), im: negated(im) };
}

/** Complex arithmetic with principal values, except that an odd root of a negative number is real. */
export class Complexes {
  /** Set when a root or logarithm of a real number was not real. */
  leftReals = false;
  readonly reals: Reals;

  constructor(reals: Reals) {
    this.reals = reals;
  }

  add(a: Complex, b: Complex): Complex {
    return { re: this.reals.add(a.re, b.re), im: this.reals.add(a.im, b.im) };
  }

  subtract(a: Complex, b: Complex): Complex {
    return this.add(a, opposite(b));
  }

  multiply(a: Complex, b: Complex): Complex {
    const { reals } = this;
    if (isReal(a) && isReal(b)) return real(reals.multiply(a.re, b.re));
    return {
      re: reals.subtract(reals.multiply(a.re, b.re), reals.multiply(a.im, b.im)),
      im: reals.add(reals.multiply(a.re, b.im), reals.multiply(a.im, b.re)),
    };
  }

  divide(a: Complex, b: Complex): Complex {
    if (isReal(a) && isReal(b)) return real(this.reals.divide(a.re, b.re));
    const { re, im } = isReal(b) ? a : this.multiply(a, { re: b.re, im: negated(b.im) });
    const divisor = isReal(b) ? b.re : this.#squaredLength(b);
    return { re: this.reals.divide(re, divisor), im: this.reals.divide(im, divisor) };
  }

  abs(value: Complex): Real {
    return isReal(value) ? magnitude(value.re) : this.reals.sqrt(this.#squaredLength(value));
  }

  integer(value: Complex): bigint | undefined {
    return isReal(value) ? this.reals.integer(value.re) : undefined;
  }

  power(base: Complex, exponent: Complex): Complex {
    const integer = this.integer(exponent);
    if (integer !== undefined) return this.#wholePower(base, integer);
    if (isZero(base)) {
      if (exponent.re.n > 0n) return base;
      throw UNDEFINED;
    }
    if (isReal(base) && isReal(exponent) && exponent.re.exact) {
      const { n, d } = exponent.re;
      const common = this.reals.gcd(n, d);
      if (d === 2n * common) return this.#wholePower(this.#sqrt(base.re), n / common);
      if (base.re.n < 0n && (d / common) % 2n === 1n) {
        const power = this.power(opposite(base), exponent);
        return (n / common) % 2n === 0n ? power : opposite(power);
      }
    }
    return this.exp(this.multiply(exponent, this.ln(base)));
  }

  exp({ re, im }: Complex): Complex {
    if (im.n === 0n) return real(this.reals.exp(re));
    const [cos, sin] = this.reals.cosSin(im);
    return this.multiply(real(this.reals.exp(re)), { re: cos, im: sin });
  }

  ln(value: Complex): Complex {
    if (isZero(value)) throw UNDEFINED;
    this.leftReals ||= isReal(value) && value.re.n < 0n;
    const { reals } = this;
    const re = isReal(value)
      ? reals.ln(magnitude(value.re))
      : reals.multiply(HALF, reals.ln(this.#squaredLength(value)));
    return { re, im: reals.atan2(value.im, value.re) };
  }

  #sqrt(value: Real): Complex {
    const root = this.reals.sqrt(magnitude(value));
    this.leftReals ||= value.n < 0n;
    return value.n < 0n ? { re: ZERO, im: root } : real(root);
  }

  #wholePower(base: Complex, exponent: bigint): Complex {
    if (exponent < 0n) return this.divide(real(ONE), this.#wholePower(base, -exponent));
    if (isReal(base) && base.re.exact) return real(this.reals.power(base.re, exponent));
    if (exponent > 2n ** 64n) throw TOO_LARGE;
    let result = real(ONE);
    for (const bit of exponent.toString(2)) {
      result = this.multiply(result, result);
      if (bit === "1") result = this.multiply(result, base);
    }
    return result;
  }

  #squaredLength({ re, im }: Complex): Real {
    return this.reals.add(this.reals.multiply(re, re), this.reals.multiply(im, im));
  }
}
