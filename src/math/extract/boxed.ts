// The answer in the last box, together with the boxes that belong with it.
import { type Box, findBoxes } from "./boxes.js";
import { type Found, isEcho, RETRACTION, type Wanted } from "./found.js";
import { nounAfter } from "./phrases.js";

/** Boxes further apart than this have nothing to do with each other. */
const MAX_GAP = 400;
const MAX_BOXES = 64;
const PLACEHOLDER = /^[\s?.]*$|^\s*\\(?:phantom|[lc]?dots|q?quad)\b|^(?:\\text\{)?(?:your |final )*answer\}?$/i;
const OPTION = /^[\s(]*(?:\\(?:text|math)\w*\{)?[\s(]*[A-H][\s)}]*$/;
/** Between boxes, all but the words that could tell them apart. */
const MARKUP = /\\(?:text\w*|q?quad|[()[\],; ])|(?:\b[A-Za-z]|\\[a-z]+)(?:_\{?\w+\}?)?\s*=|[\s$*{}&-]+/g;
const ALTERNATIVE = /\b(?:or|maybe|perhaps|possibly|alternatively|could|might)\b/i;
const OTHER_VALUE =
  /^[\s$*]*(?:\\[)\]])?([a-z ]{0,20}?)[\s,.(]*\bor(?: maybe| perhaps| possibly)? (?:\$|\\\()?(-?\d[\d./]*\d|-?\d)(?![\d^\\])([^\n]{0,20})/i;

export interface Boxed {
  found: Found;
  start: number;
  end: number;
}

export function boxedAnswer(text: string, wanted: Wanted): Boxed | undefined {
  const boxes = lastBoxes(text, wanted);
  const last = boxes.at(-1);
  if (last === undefined) return undefined;
  const { start, end } = last;
  if (last.content === undefined) return { found: { why: "the last box is not closed" }, start, end };
  if (/\b(?:not|isn't|never)[\s$]*(?:\\\()?\s*$/.test(text.slice(Math.max(0, start - 16), start))) {
    return { found: { why: "the boxed value is denied" }, start, end };
  }
  const parts = boxes.length === 1 ? [last.content.trim()] : partsOf(text, boxes, wanted);
  const [, noun = "", other, after = ""] = OTHER_VALUE.exec(text.slice(end, end + 80)) ?? [];
  const restated = other === undefined || /^\s*\\?%/.test(after) || isOtherUnit(noun, after);
  const answer = parts.join(", ") + (restated ? "" : ` or ${other}`);
  return {
    found: { answer, source: parts.length > 1 ? `the last ${parts.length} boxes` : "the last box" },
    start,
    end,
  };
}

/** The run of boxes nearest the end. Searching from there keeps the cost apart from the length of the working. */
function lastBoxes(text: string, wanted: Wanted): Box[] {
  let boxes: Box[] = [];
  // A later run may hold only placeholders, such as an echoed `\boxed{}`.
  for (let end = text.length, runs = 0; boxes.length === 0 && runs < 4; runs++) {
    const from = runStart(text, end);
    if (from < 0) break;
    boxes = findBoxes(text.slice(0, end), from).filter(
      (box) => !PLACEHOLDER.test(box.content?.slice(0, 40) ?? "open") && !isEcho(text, box.start, box.end, wanted),
    );
    end = from;
  }
  // A repetition that was cut off takes nothing back.
  const [previous, last] = [boxes.at(-2), boxes.at(-1)];
  if (last !== undefined && last.content === undefined && previous?.content?.startsWith(text.slice(last.end)))
    boxes.pop();
  return boxes.slice(-MAX_BOXES);
}

function runStart(text: string, end: number): number {
  let start = end === 0 ? -1 : text.lastIndexOf("\\boxed", end - 1);
  if (start < 0) return text.slice(0, end).search(/\\f(?:rame)?box/);
  for (let count = 0; count < MAX_BOXES; count++) {
    const from = Math.max(0, start - MAX_GAP);
    const before = text.slice(from, start).indexOf("\\boxed");
    if (before < 0) break;
    start = from + before;
  }
  return start;
}

/** Boxes in a row, or offered as alternatives, are one answer. So are nearby ones, if the reference has several parts. */
function partsOf(text: string, all: Box[], wanted: Wanted): string[] {
  // "\boxed{12}, which is option \boxed{C}" is one answer in two forms.
  const fitting = all.filter(({ content }) => OPTION.test(content ?? "") === (wanted.kind() === "option"));
  const boxes = (
    fitting.length > 0 && isSameStatement(text, fitting.at(-1) as Box, all.at(-1) as Box) ? fitting : all
  ).filter(({ content }) => content !== undefined);
  const gather = (belongs: (between: string) => boolean): string[] => {
    let first = boxes.length - 1;
    while (first > 0) {
      const between = text.slice(boxes[first - 1]?.end, boxes[first]?.start);
      if (between.length > MAX_GAP || RETRACTION.test(between) || !belongs(between)) break;
      first--;
    }
    const contents = boxes.slice(first).map(({ content = "" }) => content.trim());
    return contents.length === wanted.parts() ? contents : [...new Set(contents)];
  };
  const inARow = gather((between) => {
    const words = between.replace(MARKUP, " ").trim();
    return /^[,;/ ]*(?:and)?$/i.test(words) || (words.length < 60 && ALTERNATIVE.test(words));
  });
  const isWhole = inARow.length > 1 || /[,;]|\\pm|\b(?:and|or)\b/.test(inARow[0] ?? "");
  return isWhole || wanted.parts() === 1 ? inARow : gather(() => true);
}

function isSameStatement(text: string, earlier: Box, later: Box): boolean {
  const between = text.slice(earlier.end, later.start);
  return earlier === later || (between.length < 80 && !RETRACTION.test(between) && !ALTERNATIVE.test(between));
}

/** "120 minutes, or 2 hours" says one thing twice. */
function isOtherUnit(noun: string, afterOther: string): boolean {
  const [first, second] = [nounAfter(noun), nounAfter(afterOther)];
  return first !== "" && second !== "" && first !== second;
}
