import { compare } from "./compare/compare.js";
import { Context } from "./compare/context.js";
import { MAX_ANSWER_LENGTH, OUT_OF_STEPS } from "./limits.js";
import { isConstant } from "./nodes.js";
import type { Reading } from "./reading.js";

export interface Verdict {
  correct: boolean;
  /** What decided it, in words for people. */
  rule: string;
}

const SAME_TEXT: Verdict = { correct: true, rule: "identical text" };
const DIFFERENT_NUMBERS: Verdict = { correct: false, rule: "exact arithmetic" };
const PLAIN_FRACTION = /^(-?)\\d?frac\{(\d{1,15})\}\{([1-9]\d{0,14})\}$/;
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;

/** Whether an answer means the same as a reference. `tolerance` replaces the rule for rounded decimals. */
export function decide(answer: Reading, reference: Reading, tolerance: number | undefined): Verdict {
  if (answer.text === reference.text && answer.text !== "") return SAME_TEXT;
  if (!tolerance && areFarApart(answer.text, reference.text)) return DIFFERENT_NUMBERS;
  if (answer.text.length > Math.max(MAX_ANSWER_LENGTH, 2 * reference.text.length)) {
    return { correct: false, rule: "the limit on an answer's length" };
  }
  if (tight(answer.text) === tight(reference.text) && !reference.isEmpty) return SAME_TEXT;
  if (answer.nodes.length === 0 || reference.nodes.length === 0) return asText(answer, reference, "normalised text");
  return byMeaning(answer, reference, tolerance);
}

/** Tries each reading of the answer against each of the reference. */
function byMeaning(answer: Reading, reference: Reading, tolerance: number | undefined): Verdict {
  const context = new Context(tolerance, compare);
  let rule: string | undefined;
  try {
    for (const ours of answer.nodes) {
      for (const theirs of reference.nodes) {
        // A letter is a unit only beside a reference that has no variables.
        if (ours !== answer.nodes[0] && ours.kind === "quantity" && !isConstant(theirs)) continue;
        if (context.same(ours, theirs)) return { correct: true, rule: context.rule };
        rule ??= context.rule;
      }
    }
  } catch (error) {
    if (error !== OUT_OF_STEPS) throw error;
    return asText(answer, reference, "normalised text, since the limit on work was reached");
  }
  return { correct: false, rule: rule ?? context.rule };
}

/** The spacing and sizing in which most right answers differ from their references. */
const LOOSE =
  /\\(?:left|right)(?=[()[\]|])|d(?<=\\d)(?=frac)| (?:(?=[-+=^_,()])|(?<=[-+=^_,()] )|(?<=[\d}] )(?=\\[a-z]))/g;

function tight(text: string): string {
  return text.replace(LOOSE, "");
}

/** Most wrong answers are plain numbers or fractions, which need no parsing. */
function areFarApart(answer: string, reference: string): boolean {
  const expected = plainValue(reference);
  return expected !== undefined && Math.abs((plainValue(answer) ?? expected) - expected) > 1e-4 * Math.abs(expected);
}

function plainValue(text: string): number | undefined {
  if (PLAIN_NUMBER.test(text)) return Number(text);
  const fraction = PLAIN_FRACTION.exec(text);
  return fraction === null ? undefined : Number(`${fraction[1]}${fraction[2]}`) / Number(fraction[3]);
}

function asText(answer: Reading, reference: Reading, rule: string): Verdict {
  const expected = reference.normalised;
  return { correct: expected !== "" && answer.normalised === expected, rule };
}
