// Work is bounded by counting, never by the clock, so that a verdict cannot depend on load.

/** Longer answers are compared as text. */
export const MAX_ANSWER_LENGTH = 4000;
export const MAX_DEPTH = 48;
/** Of a list, once each ± has been expanded. */
export const MAX_ITEMS = 256;
/** Of an exact numerator or denominator: about 39,000 digits. */
export const MAX_EXACT_BITS = 2 ** 17;
/** Of an approximate number. */
export const MAX_PRECISION_BITS = 6000;
/** For one comparison. A step is about one operation on small numbers. */
const MAX_STEPS = 40_000;

// These are thrown often and always caught, so each is made once: a stack trace costs more than most comparisons.

/** The text is not mathematics that the parser knows. */
export const UNREADABLE = new Error("unreadable");
/** The expression has no value, as 1/0 has none. */
export const UNDEFINED = new Error("undefined");
/** The value is past the limits on digits. */
export const TOO_LARGE = new Error("too large");
export const OUT_OF_STEPS = new Error("out of steps");

export class Budget {
  #steps = MAX_STEPS;

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw OUT_OF_STEPS;
  }
}
