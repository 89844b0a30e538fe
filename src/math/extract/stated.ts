// Answers that are announced: by `####`, or by a cue such as "the answer is".
import { inEnglish } from "../languages.js";
import {
  CUE,
  DENIAL,
  DENIED_AFTER,
  DOUBT,
  ENGLISH_WORD,
  isSupposed,
  MODIFIER,
  MONTH,
  ONLY_FILLERS,
  RECONSIDERS,
  SECOND_THOUGHT,
} from "./cues.js";
import { type Found, HEDGED, isEcho, isOption, SUPPOSED, type Wanted, WINDOW } from "./found.js";
import { phrasesOf } from "./phrases.js";
import { type Sentence, sentencesOf, subjectOf } from "./sentences.js";

const MAX_CUES = 8;
/** Markdown's headings begin with `####` too, and have the working below them. */
const HEADING = /^[ *]*(?:\d+(?:[.):]|st|nd|rd|th| [a-z]+) +\**[a-z]{2}|[a-z]{2}).*\n\s*\S/i;

export interface Stated {
  found: Found;
  /** Where its cue begins. */
  start: number;
}

/** The last `#### 18`. */
export function hashedAnswer(text: string, from: number, wanted: Wanted): Stated | undefined {
  if (!text.includes("####", from)) return undefined;
  for (let start = text.lastIndexOf("####"), tries = 0; start >= from && tries < MAX_CUES; tries++) {
    const statement = text.slice(start + 4, start + WINDOW);
    const line = /^\s*.*\n?/.exec(statement)?.[0] ?? "";
    const found = HEADING.test(statement)
      ? undefined
      : statedIn(/[^\s\d.,$-]/.test(line) ? inEnglish(line, wanted.kind() === "words") : line, "####", wanted)?.found;
    if (found !== undefined && !isEcho(text, start, start + 4 + line.trimEnd().length, wanted)) {
      const previous = /#### ?(\S+)[\s,]*(?:or\s+)?$/.exec(text.slice(Math.max(0, start - 40), start))?.[1];
      return { found: previous !== undefined && previous !== found.answer ? HEDGED : found, start };
    }
    start = start === 0 ? -1 : text.lastIndexOf("####", start - 1);
  }
  return undefined;
}

/** The last "the answer is …" that is neither supposed nor reopened. */
export function cuedAnswer(text: string, from: number, wanted: Wanted): Found | undefined {
  for (const { start, end } of cuesIn(text, from).slice(-MAX_CUES).reverse()) {
    const lead = leadUpTo(text, start);
    const stated = DOUBT.test(`${lead}answer`)
      ? undefined
      : statedIn(text.slice(end, end + WINDOW), "the stated answer", wanted);
    if (stated === undefined || isEcho(text, start, end + stated.length, wanted)) continue;
    if (RECONSIDERS.test(text.slice(end + stated.length, end + WINDOW))) return undefined;
    if (isSupposed(text, start - lead.length, end)) return SUPPOSED;
    const { answer } = stated.found;
    const previous =
      /answer is (\S+?)[.,]\s+(?:the )?$/i.exec(text.slice(Math.max(0, start - 60), start))?.[1] ?? answer;
    // A value and then its option's letter are one answer.
    const isAnother = previous !== answer && isOption(previous) === isOption(answer);
    const isSecond = isAnother || /\bor(?: \w+){0,3} \**$|^\W*or\b/i.test(lead);
    return isSecond ? HEDGED : stated.found;
  }
  return undefined;
}

/** The part of its sentence before a cue. A line that ends in "or" runs on into the next. */
function leadUpTo(text: string, cue: number): string {
  const before = text.slice(Math.max(0, cue - 80), cue).replace(/\bor[ ,:*]*\n\s*/gi, "or ");
  return before.split(/[.!?\n]/).at(-1) ?? "";
}

interface Span {
  start: number;
  end: number;
}

function cuesIn(text: string, from: number): Span[] {
  const near = Math.max(from, text.length - WINDOW);
  const search = (start: number, end: number): Span[] => {
    const found: Span[] = [];
    CUE.lastIndex = start;
    const stretch = text.slice(0, end);
    for (let cue = CUE.exec(stretch); cue !== null; cue = CUE.exec(stretch))
      found.push({ start: cue.index, end: CUE.lastIndex });
    return found;
  };
  const cues = search(near, text.length);
  if (cues.length > 0 || near === from) return cues;
  // Only a final answer holds from further back.
  let final = -1;
  for (let at = text.indexOf("wer", from); at >= 0 && at < near + 12; at = text.indexOf("wer", at + 3)) {
    if (text.startsWith("inal ", at - 8)) final = at - 8;
  }
  return final >= from ? search(final, final + 80) : [];
}

/** Reads the sentence after a cue. Gives `undefined` unless an answer follows at once. */
function statedIn(statement: string, source: string, wanted: Wanted): { found: Found; length: number } | undefined {
  const [sentence, next] = sentencesOf(statement, 2);
  if (sentence === undefined || sentence.pieces.at(-1)?.stop.includes("?")) return undefined;
  if (wanted.cutOff && !sentence.complete && sentence.end === statement.length) return undefined;
  const answer = answerIn(sentence, statement, wanted);
  if (answer === undefined) return undefined;
  const found = typeof answer === "string" ? { answer, source } : answer;
  return { found: offersAnother(statement, next) ? HEDGED : found, length: sentence.end };
}

function answerIn(sentence: Sentence, statement: string, wanted: Wanted): string | Found | undefined {
  const whole = statement.slice(sentence.start, sentence.end).replaceAll("*", "");
  if (hasNamedParts(whole) || READ_WHOLE.test(whole)) return whole;
  const [first, second] = phrasesOf(sentence.pieces, wanted);
  if (first === undefined || (wanted.kind() === "words" && first.before !== "")) {
    if (/[,(] ?or\b/.test(whole)) return HEDGED;
    const said = subjectOf(sentence) ?? /^[^,.;(\n]*/.exec(whole)?.[0].trim() ?? "";
    const isShort = /^(?:[a-z]+(?:-[a-z]+)?|no .*solutions?|all real.*)$/i.test(said);
    const isRemark = /correct|right|unique|known|below|follows|above|clear/.test(said);
    // The last words of a completion may be an option's text.
    const isOptionText =
      wanted.kind() === "option" &&
      said.length < 40 &&
      whole.startsWith(said) &&
      statement.trim().length <= said.length + 1;
    return said !== "" && (wanted.kind() === "words" || ((isShort || isOptionText) && !isRemark)) ? said : undefined;
  }
  if (DENIAL.test(first.before) || MODIFIER.test(first.before) || DENIED_AFTER.test(first.after)) {
    return /step$/.test(first.before) ? undefined : { why: "the stated answer is not one value" };
  }
  const goesOn = /^(?:times|(?:more|less) than|divided by)$/.test(second?.before ?? "");
  // One word that is not understood, between two numbers, may well be "or".
  const mayOffer =
    /^[\d.]+$/.test(second?.text ?? "") &&
    /^(?!(?:in|at|on|per|after|if|when|since)$)\p{L}{1,5}$/u.test(second?.before ?? "") &&
    (second?.after === "" || wanted.translated === true) &&
    !ENGLISH_WORD.test(second?.before ?? "");
  if (goesOn || mayOffer || sentence.pieces.some(({ text }) => text === "otherwise")) return HEDGED;
  // "Answer: 16 eggs are laid" opens a solution.
  if (
    !ONLY_FILLERS.test(first.before) ||
    /^(?:\w+ ){1,2}(?:is|are|was|were)\b/.test(first.after.replace(/^(?:because|since|which|as)\b.*/, ""))
  ) {
    return undefined;
  }
  // "9 eggs × $2 = $18" states its result.
  return second !== undefined && /^(?:[-+*/×÷=]|x [$\d]).*=|^=/.test(second.text)
    ? second.text
    : first.text.replace(/ [-–—]$|(?<=^\(?[A-J]\)?)\}.*/, "");
}

/** A date, and an option's text such as "I and II only". */
const READ_WHOLE = new RegExp(
  String.raw`^(?:${MONTH} \d\d?(?:, \d{4})?|I{1,3}(?:(?:,|,? and) I{1,3}V?)*(?: only)|I(?:(?:,|,? and) I{1,3}V?)+)\.?$`,
  "i",
);
const NAMED_PART = String.raw`(?:[A-Za-z]{2,20}(?: \w{1,20}){0,3} ?[:=]|\([a-e]\)) ?[^\s,;:][^,;:\n]{0,60}`;
const NAMED_PARTS = new RegExp(String.raw`^${NAMED_PART}(?:(?:[,;]\s|\n)(?:and )?${NAMED_PART}){1,12}$`);

/** Such as "Mean: 14.5, Median: 13", of which no part is the whole answer. */
export function hasNamedParts(text: string): boolean {
  return (
    /[:=)]/.test(text) &&
    NAMED_PARTS.test(text) &&
    !/\b(?:so|therefore|thus|hence|answer|total|since|then|is)\b/i.test(text)
  );
}

export function offersAnother(text: string, sentence: Sentence | undefined): boolean {
  if (sentence === undefined) return false;
  const { start, end, pieces } = sentence;
  // "Alternatively, one can expand (x + 1)^2 …" is another way, not another answer.
  return pieces.length <= 8 && SECOND_THOUGHT.test(text.slice(start, end)) && pieces.some(({ math }) => math);
}
