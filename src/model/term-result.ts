// What a score comes to, in the few numbers that the main thread needs of it.

import type { Numbers } from "../util/numbers.js";
import type { Score, Scored } from "./output.js";
import { FAILURE_CODES } from "./reward-error.js";

const OUTCOMES = ["correct", "incorrect", "shaped", "skipped", ...FAILURE_CODES] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface TermResult {
  outcome: Outcome;
  /** What the term counted for before its weight: its value, its fallback, or null. */
  value: number | null;
  /** Absent unless the plan is timed and the term was called. */
  timing?: Timing | undefined;
}

/** In milliseconds. */
export interface Timing {
  /** From the batch's arrival to the start of the call. */
  waited: number;
  took: number;
}

/** True or false where the term decided, and null where it did not. */
export function verdictOf(term: TermResult | undefined): boolean | null {
  if (term?.outcome === "correct") return true;
  return term?.outcome === "incorrect" ? false : null;
}

/** A score is null until it is known. */
export type PartialScores = (Score | null)[];

/** Whether a score says that the answer is right, or `null` if it does not say. */
export function verdictIn({ correct, value }: Scored): boolean | null {
  return correct === undefined ? value >= 1 : correct;
}

/** What a score counts for before its weight. */
export function countedValue(score: Score): number | null {
  if (score.status === "scored") return score.value;
  return score.status === "failed" ? (score.fallback ?? null) : null;
}

export function termResult(score: Score | null): TermResult {
  const value = score && countedValue(score);
  if (score?.status === "scored") {
    const correct = verdictIn(score);
    return { outcome: correct === null ? "shaped" : correct ? "correct" : "incorrect", value, timing: undefined };
  }
  return { outcome: score?.status === "failed" ? score.code : "skipped", value, timing: undefined };
}

export function packTerms(terms: readonly TermResult[], numbers: Numbers): void {
  numbers.put(terms.length);
  for (const { outcome, value, timing } of terms) {
    numbers.put(OUTCOMES.indexOf(outcome));
    numbers.put(value);
    numbers.put(timing?.waited ?? null);
    numbers.put(timing?.took ?? null);
  }
}

export function unpackTerms(numbers: Numbers): TermResult[] {
  const terms = new Array<TermResult>(numbers.integer());
  for (let index = 0; index < terms.length; index++) {
    const outcome = OUTCOMES[numbers.integer()] as Outcome;
    const value = numbers.nextOrNull();
    const waited = numbers.next();
    const took = numbers.next();
    terms[index] = { outcome, value, timing: Number.isNaN(took) ? undefined : { waited, took } };
  }
  return terms;
}
