// Elementary functions on fixed-point numbers: an integer x stands for x / 2^bits.

const GUARD = 24n;

/** log2 of the magnitude, to a double's precision; -Infinity for 0. */
export function log2(value: bigint): number {
  const approximate = Math.abs(Number(value));
  if (approximate < Number.POSITIVE_INFINITY) return Math.log2(approximate);
  const shift = value.toString(32).length * 5 - 128;
  return shift + Math.log2(Math.abs(Number(value >> BigInt(shift))));
}

/** Rounded down. */
export function integerSqrt(value: bigint): bigint {
  if (value < 2n ** 52n) return BigInt(Math.floor(Math.sqrt(Number(value))));
  // The root of the upper half is right to half the digits, and each of Newton's steps doubles that.
  const shift = BigInt(Math.floor(log2(value) / 4));
  let root = (integerSqrt(value >> (2n * shift)) + 1n) << shift;
  for (let next = (root + value / root) >> 1n; next < root; next = (root + value / root) >> 1n) root = next;
  return root;
}

/** How often to halve an argument so that its series is short. */
function halvings(x: bigint, bits: bigint): bigint {
  return BigInt(Math.max(0, Math.ceil(log2(x) - Number(bits) + Math.sqrt(Number(bits)))));
}

export function exp(x: bigint, bits: bigint): bigint {
  const halved = halvings(x, bits);
  const working = bits + GUARD + halved;
  const small = x << GUARD;
  let sum = 1n << working;
  for (let n = 1n, term = small; term !== 0n && term !== -1n; term = ((term * small) >> working) / ++n) sum += term;
  for (let round = 0n; round < halved; round++) sum = (sum * sum) >> working;
  return sum >> (working - bits);
}

export function cosSin(x: bigint, bits: bigint): [cos: bigint, sin: bigint] {
  const halved = halvings(x, bits);
  const working = bits + GUARD + halved;
  const small = x << GUARD;
  let [cos, sin] = [1n << working, 0n];
  for (let n = 1, term = small; term !== 0n && term !== -1n; term = ((term * small) >> working) / BigInt(++n)) {
    const signed = n % 4 < 2 ? term : -term;
    if (n % 2 === 1) sin += signed;
    else cos += signed;
  }
  for (let round = 0n; round < halved; round++)
    [cos, sin] = [((cos - sin) * (cos + sin)) >> working, (cos * sin) >> (working - 1n)];
  return [cos >> (working - bits), sin >> (working - bits)];
}

/** Improves a double by steps that each triple the digits that are right. */
function refine(start: number, bits: bigint, correction: (estimate: bigint) => bigint): bigint {
  let estimate = BigInt(Math.round(start * 2 ** 48)) << (bits - 48n);
  for (let right = 36; right < bits; right *= 3) estimate += correction(estimate);
  return estimate;
}

export function ln(x: bigint, bits: bigint): bigint {
  return refine((log2(x) - Number(bits)) * Math.LN2, bits, (estimate) => {
    const power = exp(estimate, bits);
    return ((x - power) << (bits + 1n)) / (x + power);
  });
}

/** The angle of the point (x, y), which must not be the origin. */
export function atan2(y: bigint, x: bigint, bits: bigint): bigint {
  const shift = BigInt(Math.max(0, Math.floor(Math.max(log2(x), log2(y))) - 60));
  return refine(Math.atan2(Number(y >> shift), Number(x >> shift)), bits, (estimate) => {
    const [cos, sin] = cosSin(estimate, bits);
    return ((y * cos - x * sin) << bits) / (x * cos + y * sin);
  });
}

const PI_BITS = 6400n;
let storedPi: bigint | undefined;

/** By Machin's formula. */
export function pi(bits: bigint): bigint {
  const arccot = (n: bigint): bigint => {
    let sum = 0n;
    for (let k = 1n, power = (1n << PI_BITS) / n; power !== 0n; k += 2n, power /= -n * n) sum += power / k;
    return sum;
  };
  storedPi ??= 16n * arccot(5n) - 4n * arccot(239n);
  return storedPi >> (PI_BITS - bits);
}
