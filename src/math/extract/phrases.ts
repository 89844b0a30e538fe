// Finds the values that a sentence states, each with the words around it.
import { NOT_UNITS, NUMBER_WORDS, SCALES, words } from "../parse/vocabulary.js";
import { unitNamed } from "../units.js";
import { ALTERNATIVE } from "./cues.js";
import type { Wanted } from "./found.js";
import type { Piece } from "./sentences.js";

export interface Phrase {
  /** One value, or several that are listed or offered as alternatives. */
  text: string;
  bold: boolean;
  /** The words since the previous value, and up to the next, in lower case and with their commas. */
  before: string;
  after: string;
}

const PART_OF_VALUE = words("percent pct degree degrees square cubic squared cubed factorial");
const BRACKET_OR_QUOTE = /[()[\]{}"“”']/;
const NEGATIVE = / ?\b(?:negative|minus)$/;
const COUNTED = /^(?:more|less|fewer|times|to|but|over|above|below|if|when|where|not|no|through|most|least|under)$/;

export function phrasesOf(pieces: Piece[], wanted: Wanted): Phrase[] {
  const phrases: Phrase[] = [];
  for (const value of valuesOf(withoutAsides(pieces))) {
    const previous = phrases.at(-1);
    const joint = previous && jointBetween(previous, value, wanted);
    if (previous === undefined || joint === undefined) phrases.push(value);
    else {
      previous.text += joint && joint + value.text;
      previous.after = value.after;
      previous.bold ||= value.bold;
    }
  }
  return phrases;
}

/** Drops remarks in brackets, but not "(or 6)". */
function withoutAsides(pieces: Piece[]): Piece[] {
  const kept: Piece[] = [];
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] as Piece;
    if (!BRACKET_OR_QUOTE.test(piece.text)) kept.push(piece);
    else if (piece.text !== ")" || !kept.some(({ text }) => text === "or")) {
      const close = endOfAside(pieces, at);
      if (close >= 0) at = close;
      else kept.push(unbracketed(piece, kept.at(-1)));
    }
  }
  return kept;
}

/** The last piece of the remark that opens at `at`, or -1 if none does. */
function endOfAside(pieces: Piece[], at: number): number {
  const opening = (pieces[at] as Piece).text;
  if (!/^\([^)]*$|^\(\p{L}{2,}\)$/u.test(opening) || /^\((?:or|not|maybe|perhaps|possibly)$/.test(opening)) return -1;
  const close = pieces.findIndex(({ text }, index) => index >= at && text.includes(")"));
  return close >= 0 && pieces.slice(at, close + 1).some(({ math }) => !math) ? close : -1;
}

/** A word without the marks around it, and a value without a bracket that it did not open. */
function unbracketed(piece: Piece, previous: Piece | undefined): Piece {
  const { text, math, bold, stop } = piece;
  if (!math) return { text: text.replace(/^[("“'{[]+|[)"”'}\]]+$/g, ""), math, bold, stop };
  const isStray = previous?.math !== true && /^(?![A-J]\))[^([{]*[)}]$/.test(text);
  return isStray ? { text: text.slice(0, -1), math, bold, stop } : piece;
}

function valuesOf(pieces: Piece[]): Phrase[] {
  const values: Phrase[] = [];
  let before = "";
  let open: Phrase | undefined;
  for (let index = 0; index < pieces.length; index++) {
    const { text, math, bold, stop } = pieces[index] as Piece;
    const word = math ? text : text.toLowerCase();
    const half =
      word === "and" &&
      /^(?:a|one)$/.test(pieces[index + 1]?.text ?? "") &&
      NOT_UNITS.has(pieces[index + 2]?.text ?? "");
    // Bold picks out the result of "25 + 169 = **194**".
    if (open !== undefined && math && bold && !open.bold && /[=≈≡]$/.test(open.text)) open.text = text;
    else if (open !== undefined && (math || half || extendsValue(word))) {
      open.text += ` ${half ? `and a ${pieces[index + 2]?.text}` : text}`;
      if (!math) before = before || word;
    } else if (math) {
      const isNegated = NEGATIVE.test(before);
      open = {
        text: isNegated ? `-${text}` : text,
        bold,
        before: isNegated ? before.replace(NEGATIVE, "") : before,
        after: "",
      };
      values.push(open);
      before = "";
    } else {
      open = undefined;
      before += before === "" ? word : ` ${word}`;
    }
    if (open !== undefined) open.bold ||= bold;
    if (open !== undefined && stop !== "" && isInsideBrackets(open.text)) open.text += stop;
    else if (stop !== "") {
      open = undefined;
      before += stop.charAt(0) === "." ? "" : stop.charAt(0);
    }
    const last = values.at(-1);
    if (last !== undefined) last.after = before;
  }
  return values;
}

function extendsValue(word: string): boolean {
  if (/^(?:in|am|c|gray|bar|false)$/.test(word) || COUNTED.test(word)) return false;
  return (
    unitNamed(word) !== undefined ||
    SCALES.has(word) ||
    PART_OF_VALUE.has(word) ||
    /^(?:(?:up|down|in|out)wards?|north|south|east|west|increase|decrease)$/.test(word) ||
    NOT_UNITS.has(word) ||
    NUMBER_WORDS.has(word)
  );
}

function isInsideBrackets(text: string): boolean {
  return (text.match(/[([{]/g)?.length ?? 0) > (text.match(/[)\]}]/g)?.length ?? 0);
}

/** What joins two values into one answer: "" if the second only restates the first, and `undefined` if nothing does. */
function jointBetween(first: Phrase, second: Phrase, wanted: Wanted): string | undefined {
  const between = second.before;
  if (ALTERNATIVE.test(between) && between.split(" ").length <= 6) {
    // "1/3, or about 0.33" and "120 minutes, or 2 hours" say one thing twice.
    if (/\bor (?:about|approximately|roughly)$/.test(between)) return "";
    const [ourUnit, theirUnit] = [between, second.after].map((after) => unitNamed(/^\w*/.exec(after)?.[0] ?? ""));
    return ourUnit !== undefined && theirUnit !== undefined && ourUnit !== theirUnit ? "" : " or ";
  }
  if (wanted.parts() > 1) return /^[,;]$|\band(?: \w+){0,4}$|,$/.test(between) ? ", " : undefined;
  // "In 2020, 18 left" and "m = 25, and m + n = 194" are no lists.
  if (/\b(?:in|after|for|of|by|with|from|at|on|if|when|since)$/.test(first.before)) return undefined;
  return /^(?:[,;]|,? ?(?:and|to))$/.test(between) && labelOf(first) === labelOf(second) ? ", " : undefined;
}

function labelOf({ text }: Phrase): string | undefined {
  return /^[^=]*=/.exec(text)?.[0];
}
