import fc from "fast-check";
import { Reading } from "../../src/math/reading.js";
import { math } from "../../src/rewards/math.js";
import { scoreWith } from "../support/reward.js";
import { expression, soup } from "./inputs.js";

export const score = scoreWith(math, { cache_size: 0 });

/** Fails on the first input that throws, or whose completion makes it unscorable. */
export function assertAlwaysScored(numRuns, seed?) {
  const answer = fc.oneof(soup(12), expression);
  const completion = fc.oneof(
    soup(40),
    answer.map((text) => `\\boxed{${text}}`),
    answer.map((text) => `The answer is $${text}$.`),
  );
  fc.assert(
    fc.property(completion, answer, (text, reference) => {
      const result = score(text, reference);
      if (result.status !== "scored" && result.code !== "bad_reference") throw new Error(result.message);
      new Reading(reference, "answer").describe();
    }),
    { numRuns, ...(seed === undefined ? {} : { seed }) },
  );
}
