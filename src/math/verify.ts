import { decide } from "./decide.js";
import { Reading } from "./reading.js";
import { readReference } from "./reference.js";

export interface VerifyOptions {
  /** Accept numbers within this share of the reference. Unset, only what is evidently rounded may differ. */
  tolerance?: number;
}

type Written = string | number | bigint;

/**
 * Whether an answer means the same as a reference, or as any of a list of them. Either may be LaTeX, plain text or
 * Unicode, boxed or not. It throws only for an empty reference.
 *
 * @example
 * verify("0.5", "\\frac{1}{2}"); // true
 */
export function verify(answer: Written, reference: Written | readonly Written[], options: VerifyOptions = {}): boolean {
  const accepted = [reference].flat().map((text) => readReference(String(text ?? "")));
  if (accepted.length === 0 || accepted.some(({ isEmpty }) => isEmpty)) throw new RangeError("the reference is empty");
  const given = new Reading(String(answer), "answer");
  return accepted.some(
    (expected) => decide(given, expected, { tolerance: options.tolerance, prompt: () => "" }).correct,
  );
}
