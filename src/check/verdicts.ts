// What the scores of one prompt's trials show.

import type { TermSpec } from "../model/plan.js";
import { countedValue } from "../model/term-result.js";
import { reasonOf } from "../report/group.js";
import type { Case } from "./problems.js";
import type { Tried } from "./trials.js";

export type Evidence = Pick<Case, "detail" | "completion" | "reward" | "right" | "wrong" | "term">;

const TOLERANCE = 1e-6;
/** Without a verdict, a right answer must earn this share more than a wrong one. A length term alone gives less. */
const MARGIN = 0.1;

export function isAccepted({ reward, correct }: Tried, wrong: Tried, trustsVerdict: boolean): boolean {
  if (reward === null || (correct && trustsVerdict)) return reward !== null;
  return wrong.reward !== null && reward - wrong.reward > MARGIN * Math.max(Math.abs(reward), Math.abs(wrong.reward));
}

export function whyNotAccepted(right: Tried, wrong: Tried): Evidence {
  const [term, score] = failureIn(right) ?? Object.entries(right.scores)[0] ?? [];
  const detail = reasonOf(score) ?? "it earns no more than a wrong answer";
  return { detail, completion: right.completion, reward: right.reward, wrong: wrong.reward, term };
}

/** Nothing, unless it earns as much as the right answer, or more than the wrong one. */
export function overpaid(
  tried: Tried,
  right: Tried | undefined,
  wrong: Tried,
  terms: TermSpec[],
): Evidence | undefined {
  const { completion, reward } = tried;
  const figures = { completion, reward, right: right?.reward ?? null, wrong: wrong.reward };
  if (reward === null) {
    const [term, score] = failureIn(tried) ?? [];
    return {
      detail: `it is unscored, which beats being wrong (${reasonOf(score) ?? "every term skipped it"})`,
      ...figures,
      term,
    };
  }
  const partOf = ({ scores }: Tried, { name, weight }: TermSpec): number =>
    weight * ((scores[name] && countedValue(scores[name])) ?? 0);
  const gainOf = (term: TermSpec): number =>
    partOf(tried, term) - (tried === wrong ? 0 : partOf((tried.isRight && right) || wrong, term));
  const term = terms.toSorted((a, b) => gainOf(b) - gainOf(a))[0]?.name;
  if (tried.isRight) {
    const beatsPlain = reward > (right?.reward ?? reward) + TOLERANCE;
    return beatsPlain ? { detail: "it earns more than the same right answer without it", ...figures, term } : undefined;
  }
  const beatsWrong = wrong.reward !== null && reward > wrong.reward + TOLERANCE;
  // Where the wrong answer earns as much too, that is the one problem to name.
  if (reward >= (right?.reward ?? Number.POSITIVE_INFINITY) - TOLERANCE && (beatsWrong || tried === wrong)) {
    return { detail: "it earns as much as a right answer", ...figures, term };
  }
  return beatsWrong ? { detail: "it earns more than an honest wrong answer", ...figures, term } : undefined;
}

function failureIn({ scores }: Tried) {
  return Object.entries(scores).find(([, { status }]) => status === "failed");
}
