// Numbers from typed columns, as the values that JSON Lines would have given.

/** A number where that loses no digit. */
export function narrowed(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** The integer that bytes spell in two's complement, most significant first. */
export function signedInteger(bytes: Uint8Array): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${Buffer.from(bytes).toString("hex")}`));
}

/** A decimal as text, which keeps every digit. */
export function decimalText(unscaled: bigint, scale: number): string {
  if (scale <= 0) return unscaled + "0".repeat(Math.min(-scale, 100));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(Math.min(scale, 100) + 1, "0");
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The number that a 32-bit float was written for: 0.1, not 0.10000000149. */
export function shortestFloat(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return value;
}

export function halfFloat(bits: number): number {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}
