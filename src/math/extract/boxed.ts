// The answer in the last box, together with the boxes that belong with it.

import { endsInEnglish, inEnglish, MAY_DENY } from "../languages.js";
import { type Box, findBoxes } from "./boxes.js";
import { ALTERNATIVE, CIRCUMSTANCE, DENIED_AFTER, RECONSIDERS } from "./cues.js";
import { type Found, isEcho, isOption, type Wanted, withoutStruckOut } from "./found.js";
import { phrasesOf } from "./phrases.js";
import { inProse } from "./prose-box.js";
import { sentencesOf } from "./sentences.js";
import { offersAnother } from "./stated.js";

/** Boxes further apart than this have nothing to do with each other. */
const MAX_GAP = 400;
const MAX_BOXES = 64;
const PLACEHOLDER =
  /^[\s?.]*$|^\s*\\(?:phantom|[lc]?dots|q?quad)\b[^\d\\]*(?:\{\d\})?$|^(?:\\text\{)?(?:your |final )*answer\}?$/i;
/** Between boxes, all but the words that could tell them apart. */
const MARKUP = /\\(?:text\w*|q?quad|[()[\],; ])|(?:\b[A-Za-z]|\\[a-z]+)(?:_\{?\w+\}?)?\s*=|\n *\d\d?[.)]|[\s$*{}&.-]+/g;
// These look back from a box.
const DENIED_BEFORE =
  /(?<=(?:\bnot|n't|\bnever|cannot|false that(?: \S{1,20}){0,2})(?: be| equal)?[\s$*]{0,9}(?:\\\()?\s{0,3})/y;
const CHANGED_BEFORE = /(?<=~~|<(?:s|del)>|[=$(\s]-|frac\{|\}\{)/y;
const AFTER_WORD = /(?<=[A-Za-z\u00c0-\uffff][\s$*]{0,9}(?:\\\( ?)?)(?<!\b(?:is|are|Answer)[\s$*\\(]{1,9})/y;
const CLOSING_MARKUP = /^(?:[\s$*]|\\[)\]])*/;

interface Boxed {
  found: Found;
  start: number;
  end: number;
}

export function boxedAnswer(text: string, wanted: Wanted): Boxed | undefined {
  const boxes = lastBoxes(text, wanted);
  const last = boxes.at(-1);
  return last && { found: answerOf(text, boxes, last, wanted), start: last.start, end: last.end };
}

function answerOf(text: string, boxes: Box[], { start, end, content }: Box, wanted: Wanted): Found {
  if (content === undefined) return { why: "the last box is not closed" };
  const after =
    text.length - end > 1 ? wordsOf(text.slice(end, end + 120).replace(CLOSING_MARKUP, "")).trimStart() : "";
  if (isDeniedBefore(text, start) || (after !== "" && DENIED_AFTER.test(after)) || text.startsWith("\\sqrt", end)) {
    return { why: "the boxed value is denied or changed by the words around it" };
  }
  const others = after.length < 3 ? "" : othersIn(after, wanted);
  const parts = boxes.length === 1 ? [content.trim()] : partsOf(text, boxes, wanted);
  const source = parts.length > 1 ? `the last ${parts.length} boxes` : "the last box";
  const joined = withoutStruckOut(parts.join(", "));
  const answer = inProse(joined, wanted) ?? joined;
  return typeof answer === "string" ? { answer: answer + others, source } : answer;
}

function isDeniedBefore(text: string, start: number): boolean {
  AFTER_WORD.lastIndex = CHANGED_BEFORE.lastIndex = start;
  if (!AFTER_WORD.test(text)) return CHANGED_BEFORE.test(text);
  const before = text.slice(Math.max(0, start - 24), start);
  const english = MAY_DENY.test(before) ? inEnglish(before) : undefined;
  DENIED_BEFORE.lastIndex = english?.length ?? start;
  return DENIED_BEFORE.test(english ?? text);
}

/** The words around a box, in English. */
function wordsOf(stretch: string): string {
  return stretch === "" || stretch === "." || endsInEnglish(stretch) ? stretch : inEnglish(stretch);
}

function wordsBetween(text: string, earlier: Box | undefined, later: Box | undefined): string {
  const between = text.slice(earlier?.end, later?.start);
  return between.length > 120 ? between : wordsOf(between);
}

/** Unboxed values that go on from the box, such as " or 6". */
function othersIn(after: string, wanted: Wanted): string {
  if (!/^, ?\$?-?\d[\d.]*\$?(?:,|\.?$| or)/.test(after) && !ALTERNATIVE.test(after.slice(0, 30))) return "";
  // A stand-in for the box lets the rules for sentences apply.
  const statement = `0${/^[,.]/.test(after) ? "" : " "}${after}`;
  const [sentence, next] = sentencesOf(statement, 2);
  // The comparison forgives an alternative that turns out to be the same value.
  if (next !== undefined && offersAnother(statement, next)) return ` or ${phrasesOf(next.pieces, wanted)[0]?.text}`;
  const listed = phrasesOf(sentence?.pieces ?? [], { ...wanted, parts: () => 1 })[0]?.text ?? "";
  return /(?:,| or) .*/.exec(listed)?.[0] ?? "";
}

/** The tail nearly always holds all the boxes that matter, which keeps the cost apart from the length of the working. */
function lastBoxes(text: string, wanted: Wanted): Box[] {
  // A placeholder, such as an echoed `\boxed{}`, is no answer.
  const isReal = (box: Box): boolean => !isPlaceholder(box) && !isEcho(text, box.start, box.end, wanted);
  let boxes: Box[] = [];
  for (let reach = MAX_GAP + 150; ; reach *= 4) {
    const from = Math.max(0, text.length - reach);
    const all = findBoxes(text, from);
    boxes = all.slice(-MAX_BOXES).filter(isReal);
    if (from === 0 || all.length > MAX_BOXES || (boxes[0]?.start ?? 0) >= from + MAX_GAP) break;
    if (all.length === 0) reach *= 16;
  }
  // A repetition that was cut off takes nothing back.
  const last = boxes.at(-1);
  if (last !== undefined && last.content === undefined && boxes.at(-2)?.content?.startsWith(text.slice(last.end)))
    boxes.pop();
  return boxes;
}

function isPlaceholder({ content }: Box): boolean {
  return content !== undefined && content.length < 40 && PLACEHOLDER.test(content);
}

/** Boxes in a row, or offered as alternatives, are one answer. So are nearby ones, if the reference has several parts. */
function partsOf(text: string, all: Box[], wanted: Wanted): string[] {
  const [previous, last] = all.slice(-2) as [Box, Box];
  if (last.start - previous.end > MAX_GAP) return [last.content?.trim() ?? ""];
  const boxes = withoutRestatement(
    text,
    all.filter(({ content }) => content !== undefined),
    wanted,
  );
  const gather = (belongs: (between: string) => boolean): string[] => {
    let first = boxes.length - 1;
    while (first > 0 && belongs(wordsBetween(text, boxes[first - 1], boxes[first]))) first--;
    const contents = boxes.slice(first).map(({ content = "" }) => content.trim());
    return contents.length === wanted.parts() ? contents : [...new Set(contents)];
  };
  const inARow = gather((between) => {
    if (between.length > 120) return false;
    const words = between.replace(MARKUP, " ").trim();
    if (/^[,;/ ]*(?:and)?$/i.test(words) || ALTERNATIVE.test(words.length < 60 ? words : words.slice(0, 6)))
      return true;
    const adds = wanted.parts() > 1 ? /\b(?:others?|another|also)\b/ : /other (?:solution|root|answer)/;
    return adds.test(words) && !RECONSIDERS.test(between);
  });
  const isWhole = inARow.length > 1 || /[,;]|\\pm|\b(?:and|or)\b/.test(inARow[0] ?? "");
  return isWhole || wanted.parts() === 1
    ? inARow
    : gather((between) => between.length <= MAX_GAP && !RECONSIDERS.test(between));
}

/** Drops a last box that only adds to the one before: its option's letter, its decimal value, or where it is attained. */
function withoutRestatement(text: string, boxes: Box[], wanted: Wanted): Box[] {
  const [earlier, later] = boxes.slice(-2);
  const between = wordsBetween(text, earlier, later);
  if (earlier === undefined || later === undefined || earlier.content === later.content) return boxes;
  if (between.length > 80 || RECONSIDERS.test(between) || ALTERNATIVE.test(between)) return boxes;
  const [first, second] = [earlier, later].map(
    ({ content = "" }) => isOption(content) === (wanted.kind() === "option"),
  );
  if (first !== second) return [...boxes.slice(0, -2), first ? earlier : later];
  // After "m = 17" and "n = 25", "m + n = 42" is the result and not a third guess.
  const [firstLabel, secondLabel] = [earlier, later].map(({ content = "" }) => /^[^=]+(?==)/.exec(content)?.[0].trim());
  const isResult =
    firstLabel && secondLabel && secondLabel.length > firstLabel.length && secondLabel.includes(firstLabel);
  if (isResult && wanted.parts() === 1) return [later];
  const words = between.replace(MARKUP, " ");
  const adds =
    !/[.:]\s/.test(between) &&
    (/\\approx|approximately|≈/.test(between) || (CIRCUMSTANCE.test(words) && /=/.test(between + later.content)));
  return adds && wanted.parts() === 1 ? boxes.slice(0, -1) : boxes;
}
