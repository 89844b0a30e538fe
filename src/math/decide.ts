import { causeOf, differs } from "./cause.js";
import { compare } from "./compare/compare.js";
import { type Circumstances, Context } from "./compare/context.js";
import { MAX_ROUNDING } from "./compare/rounding.js";
import { MAX_ANSWER_LENGTH, OUT_OF_STEPS } from "./limits.js";
import { isConstant, type Node } from "./nodes.js";
import { looksLikeWord } from "./parse/vocabulary.js";
import type { Reading } from "./reading.js";
import { SECOND_READINGS } from "./second-readings.js";

export interface Verdict {
  correct: boolean;
  /** The method that decided it, in words for people. */
  rule: string;
  /** What is wrong with the answer. */
  cause?: string;
}

const SAME_TEXT: Verdict = { correct: true, rule: "identical text" };
const PLAIN_FRACTION = /^(-?)\\d?frac\{(\d{1,15})\}\{([1-9]\d{0,14})\}$/;
const CURRENCY = /[€£¥₹]|\$(?=\d[^$]*$)/;
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;

/** Whether an answer means the same as a reference. */
export function decide(answer: Reading, reference: Reading, circumstances: Circumstances): Verdict {
  if (answer.text === reference.text && answer.text !== "") return SAME_TEXT;
  if (!circumstances.tolerance && areFarApart(answer.text, reference.text))
    return { correct: false, rule: "exact arithmetic", cause: differs(answer.text, reference.text) };
  if (answer.text.length > Math.max(MAX_ANSWER_LENGTH, 2 * reference.text.length))
    return { correct: false, rule: "the limit on an answer's length", cause: "the answer is too long" };
  if (tight(answer.text) === tight(reference.text) && !reference.isEmpty) return SAME_TEXT;
  if (sameWording(answer.text, reference.text)) return { correct: true, rule: "the words" };
  const ourCurrency = CURRENCY.exec(answer.text)?.[0];
  const theirCurrency = ourCurrency && CURRENCY.exec(reference.text)?.[0];
  if (theirCurrency && ourCurrency !== theirCurrency)
    return { correct: false, rule: "conflicting units", cause: differs(ourCurrency, theirCurrency) };
  try {
    return byMeaning(answer, reference, circumstances);
  } catch (error) {
    if (error !== OUT_OF_STEPS) throw error;
    return asText(answer, reference, "normalised text, since the limit on work was reached");
  }
}

/** Tries each reading of the answer against each of the reference. */
function byMeaning(answer: Reading, reference: Reading, circumstances: Circumstances): Verdict {
  const context = new Context(circumstances, compare);
  context.written = reference.text;
  let rule: string | undefined;
  const matches = (ours: Node | undefined, theirs: Node | undefined): boolean => {
    if (ours === undefined || theirs === undefined) return false;
    // A letter is a unit only beside a side that has no variables.
    if (ours !== answer.nodes[0] && ours.kind === "quantity" && !isConstant(theirs) && theirs.kind !== "relation")
      return false;
    const same = context.same(ours, theirs);
    rule ??= context.rule;
    return same;
  };
  const matchesReference = (ours: Node | undefined): boolean => reference.nodes.some((theirs) => matches(ours, theirs));
  const matchesAnswer = (theirs: Node | undefined): boolean => answer.nodes.some((ours) => matches(ours, theirs));
  const { prompt } = circumstances;
  const same =
    answer.nodes.some(matchesReference) ||
    SECOND_READINGS.some(
      (read) => matchesReference(read(answer, reference, prompt)) || matchesAnswer(read(reference, answer, prompt)),
    );
  if (same) return { correct: true, rule: context.rule };
  const [ours, theirs] = [answer.nodes[0], reference.nodes[0]];
  if (ours === undefined || theirs === undefined) return asText(answer, reference, "normalised text");
  const cause = causeOf(ours, theirs, context) ?? differs(answer.text, reference.text);
  return { correct: false, rule: rule ?? context.rule, cause };
}

/** Whether both are only words, and the same ones but for punctuation and an opening article. */
function sameWording(answer: string, reference: string): boolean {
  if (!/^(?:\\text\{)?[A-Za-z][-A-Za-z ,;.']{3,200}\}?$/.test(reference)) return false;
  const [ours = [], theirs = []] = [answer, reference].map((text) =>
    text.replace(/^(?:\\text\{)?(?:(?:an?|the) (?=\w{3}))?|[.}]+$/gi, "").split(/[-\s,;]+/),
  );
  return (
    ours.join(" ").toLowerCase() === theirs.join(" ").toLowerCase() &&
    theirs.every((word) => word.length > 1) &&
    theirs.some((word) => word.length > 3 && looksLikeWord(word))
  );
}

/** The spacing and sizing in which most right answers differ from their references. */
const LOOSE =
  /\\(?:left|right)(?=[()[\]|])|d(?<=\\d)(?=frac)| (?:(?=[-+=^_,()])|(?<=[-+=^_,()] )|(?<=[\d}] )(?=\\[a-z]))/g;

function tight(text: string): string {
  return text.replace(LOOSE, "");
}

/** Most wrong answers are plain numbers or fractions, which need no parsing. Thousands may be meant as a scale. */
function areFarApart(answer: string, reference: string): boolean {
  const expected = plainValue(reference);
  if (expected === undefined || answer.endsWith("000") || reference.endsWith("000000")) return false;
  const share = reference.includes(".") ? MAX_ROUNDING : 1e-4;
  return Math.abs((plainValue(answer) ?? expected) - expected) > share * Math.abs(expected);
}

function plainValue(text: string): number | undefined {
  if (PLAIN_NUMBER.test(text)) return Number(text);
  const fraction = PLAIN_FRACTION.exec(text);
  return fraction === null ? undefined : Number(`${fraction[1]}${fraction[2]}`) / Number(fraction[3]);
}

function asText(answer: Reading, reference: Reading, rule: string): Verdict {
  const expected = reference.normalised;
  if (expected !== "" && answer.normalised === expected) return { correct: true, rule };
  const unread = [answer, reference].find(({ nodes }) => nodes.length === 0);
  const why = unread && `, and the ${unread.isAnswer ? "answer" : "reference"} cannot be read as mathematics`;
  return { correct: false, rule, cause: `the texts differ${why ?? ""}` };
}
