// Tells words from products of variables, and reads answers that are only words.
import { EMPTY_SET, type Node, number, REALS } from "../nodes.js";
import type { Cursor } from "./cursor.js";
import type { Token } from "./tokenise.js";
import {
  ALL_REALS,
  FUNCTIONS,
  INFINITIES,
  looksLikeWord,
  NO_SOLUTION,
  NUMBER_WORDS,
  SPELT,
  words,
} from "./vocabulary.js";

const NAMED_MATH = new Set([...FUNCTIONS.keys(), ...SPELT.keys(), ...INFINITIES]);
const JOINTS = words("and or for where as");
export const SHORT_WORDS = words("no is so if of to by sq cu th st nd rd mod deg per pct");

export function isJoint({ kind, text }: Token): boolean {
  return kind === "letters" && text.length > 1 && JOINTS.has(text.toLowerCase());
}

export function isNamedMath(text: string): boolean {
  return NAMED_MATH.has(text);
}

/** Whether a word, rather than variables, comes next. */
export function seesWord(cursor: Cursor): boolean {
  const { kind, text, prose, spaced } = cursor.peek();
  if (kind !== "letters" || text.length < 2) return false;
  const after = cursor.peek(1);
  // As in "alpha particle".
  if (isNamedMath(text))
    return SPELT.has(text) && after.spaced && looksLikeWord(after.text) && !isNamedMath(after.text) && !isJoint(after);
  if (prose || JOINTS.has(text)) return true;
  const standsAlone = spaced && (after.spaced || after.kind === "end" || /^[,;:.)/-]$/.test(after.text));
  if (!standsAlone) return false;
  if (SHORT_WORDS.has(text.toLowerCase())) return /^.[a-z]/.test(text);
  return looksLikeWord(text) && !(/^[A-Z].{2,3}$/.test(text) && followsFormula(cursor));
}

/** The "a" of "a circle", and the "I" of "I give up", which is no option's letter. */
export function seesOneLetterWord(cursor: Cursor): boolean {
  const { text, prose } = cursor.peek();
  const next = cursor.peek(1);
  if (text === "a") return prose && next.text.length > 2;
  const isWord = next.spaced && /^[a-z]{2,}$/.test(next.text) && !isNamedMath(next.text) && !isJoint(next);
  return (
    (text === "A" || text === "I") &&
    isWord &&
    !/^(?:is|only|because|since)$/.test(next.text) &&
    (next.prose || looksLikeWord(next.text))
  );
}

/** After a fraction, a root or a power, a few letters are more factors, as the Mga of `\frac12 Mga` is. */
function followsFormula(cursor: Cursor): boolean {
  return (
    !/^[,;:]$|^(?:and|or)$/.test(cursor.peek(-1).text) &&
    cursor.tokens.slice(0, cursor.at).some(({ text }) => /^(?:\\frac|√|\^|_|\p{sc=Greek})$/u.test(text))
  );
}

/** Reads words up to the next comma, "and" or "or". */
export function readWords(cursor: Cursor): Node {
  const found: string[] = [];
  do {
    const { kind, text } = cursor.next();
    if (kind !== "sign") found.push(text.toLowerCase());
    else if (!/^[.'!-]$/.test(text) || cursor.peek().kind === "number") found.push(text);
  } while (!/^(?:[,;:=)\]}]|\\\}|and|or|)$/.test(cursor.peek().text));

  const text = found.join(" ");
  if (NO_SOLUTION.test(text)) return EMPTY_SET;
  if (ALL_REALS.test(text)) return REALS;
  const [tens = Number.NaN, ones = 0, ...more] = found.map((word) => NUMBER_WORDS.get(word) ?? Number.NaN);
  const spelt = more.length === 0 && (found.length === 1 || (tens >= 20 && ones < 10)) ? tens + ones : Number.NaN;
  if (!Number.isNaN(spelt)) return number(String(spelt));
  return { kind: "words", text: text === "dne" ? "does not exist" : text.replace(/^(?:a|an|the) /, "") };
}
