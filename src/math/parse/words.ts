// Words within an answer: units after a value, and answers that are only words.
import { UNREADABLE } from "../limits.js";
import { EMPTY_SET, type Node, number, operation, REALS } from "../nodes.js";
import type { Cursor } from "./cursor.js";
import type { Token } from "./tokenise.js";
import {
  ALL_REALS,
  DIRECTIONS,
  FUNCTIONS,
  INFINITIES,
  looksLikeWord,
  NO_SOLUTION,
  NOT_UNITS,
  NUMBER_WORDS,
  SCALES,
  SPELT,
  unitNamed,
  words,
} from "./vocabulary.js";

const NAMED_MATH = new Set([...FUNCTIONS.keys(), ...SPELT.keys(), ...INFINITIES]);
const JOINTS = words("and or for where");
const SHORT_WORDS = words("no is so if of to by sq cu th st nd rd mod deg");
/** Two letters that are a unit only after a space, since `2mg` is more likely a product. */
const UNITS_OR_PRODUCTS = words("mg mm nm ms in am pm mi ml kw kj pa yr hr lb yd qt ev");

export function isJoint({ kind, text }: Token): boolean {
  return kind === "letters" && text.length > 1 && JOINTS.has(text.toLowerCase());
}

export function isNamedMath(text: string): boolean {
  return NAMED_MATH.has(text);
}

/** Whether a word, rather than variables, comes next. */
export function seesWord(cursor: Cursor): boolean {
  const { kind, text, prose, spaced } = cursor.peek();
  if (kind !== "letters" || text.length < 2 || isNamedMath(text)) return false;
  if (prose || JOINTS.has(text)) return true;
  const after = cursor.peek(1);
  const standsAlone = spaced && (after.spaced || after.kind === "end" || /^[,;:.)/-]$/.test(after.text));
  return standsAlone && (looksLikeWord(text) || (SHORT_WORDS.has(text.toLowerCase()) && /^.[a-z]/.test(text)));
}

/** Whether a unit comes next. `bareLetters` lets one letter after a space be a unit, as in `5 m`. */
export function seesUnit(cursor: Cursor, bareLetters: boolean): boolean {
  const token = cursor.peek();
  const { kind, text, prose, spaced } = token;
  // The "per hour" of $15/hour.
  if (text === "/") return cursor.peek(1).text.length > 1 && unitNamed(cursor.peek(1).text) !== undefined;
  if (kind !== "letters" || isJoint(token)) return false;
  if (text === "mod" || SCALES.has(text) || text === "Å" || cursor.sees("a", ".", "m") || cursor.sees("p", ".", "m"))
    return true;
  if (FUNCTIONS.has(text)) return (text === "sec" || text === "min") && /^[,;/]?$/.test(cursor.peek(1).text);
  if (seesWord(cursor)) return true;
  if (text.length === 1) {
    if (cursor.peek(-1).text === "°") return true;
    return prose
      ? !"eiπ".includes(text) && cursor.peek(1).text !== "_"
      : bareLetters && spaced && "mgshLNJVWKΩ".includes(text) && cursor.peek(1).kind !== "letters";
  }
  if (/^(?:th|st|nd|rd)$/.test(text)) return cursor.peek(-1).kind === "number";
  return unitNamed(text) !== undefined && (spaced || !UNITS_OR_PRODUCTS.has(text.toLowerCase()));
}

/** Reads the unit after a value. Scales, percent and degrees change the value; unknown nouns are dropped. */
export function withUnit(cursor: Cursor, bare: Node): Node {
  let value = bare;
  const powers = new Map<string, number>();
  let sign = 1;
  let exponent = 1;
  let last: string | undefined;
  let direction: string | undefined;
  const raise = (unit: string | undefined, by: number): void => {
    if (unit !== undefined) powers.set(unit, (powers.get(unit) ?? 0) + by);
  };

  for (let first = true; ; first = false) {
    const token = cursor.peek();
    const word = token.text.toLowerCase();
    if (cursor.eat("^")) raise(last, sign * (readExponent(cursor) - 1));
    else if (cursor.eat("/") || cursor.eat("per")) sign = -1;
    else if (/^[.*'-]$/.test(word) && (cursor.peek(1).kind === "letters" || (word === "." && token.prose)))
      cursor.next();
    else if (token.kind !== "letters" || isJoint(token)) break;
    else if (cursor.eat("mod")) raise(`mod ${readExponent(cursor)}`, 1);
    else if (
      cursor.eat("a", ".", "m") ||
      cursor.eat("p", ".", "m") ||
      cursor.eat("A", ".", "M") ||
      cursor.eat("P", ".", "M")
    ) {
      raise(`${word}m`, 1);
    } else {
      cursor.next();
      const scale = SCALES.get(word.replace(/s$/, ""));
      if (scale !== undefined) value = operation("mul", value, number(scale));
      else if (DIRECTIONS.has(word)) direction = word;
      else if (word === "percent") value = operation("percent", value);
      else if (/^deg(?:rees?)?$/.test(word)) value = operation("degrees", value);
      else if (/^(?:square|sq|cubic|cu)$/.test(word)) exponent = word.startsWith("s") ? 2 : 3;
      else if (!first && /^(?:squared|cubed)$/.test(word)) raise(last, sign * (word === "squared" ? 1 : 2));
      else if (NOT_UNITS.has(word) || NUMBER_WORDS.has(word) || isMathAfterValue(token, first)) throw UNREADABLE;
      else {
        // "in" is inches only when nothing follows it.
        last =
          word === "in" && seesWord(cursor)
            ? undefined
            : (unitNamed(word) ?? (token.text.length === 1 ? word : undefined));
        raise(last, sign * exponent);
        exponent = 1;
      }
    }
  }
  return inUnit(inUnit(value, unitOf(powers)), direction);
}

/** One spelling for a product of units, each raised to its power. */
function unitOf(powers: Map<string, number>): string {
  const factors: string[] = [];
  powers.forEach((power, name) => {
    factors.push(power === 1 ? name : `${name}^${power}`);
  });
  return factors.sort().join(" ").replace("mph", "h^-1 mi").replace("kph", "h^-1 km");
}

function inUnit(value: Node, unit: string | undefined): Node {
  return unit ? { kind: "quantity", unit, items: [value] } : value;
}

function isMathAfterValue({ text, prose }: Token, first: boolean): boolean {
  if (text === "π" || SPELT.has(text)) return true;
  return (
    text.length === 1 && unitNamed(text) === undefined && (prose ? first && /[xyz]/.test(text) : /[a-z]/.test(text))
  );
}

function readExponent(cursor: Cursor): number {
  const braced = cursor.eat("{");
  const sign = cursor.eat("-") ? -1 : 1;
  const { kind, text } = cursor.next();
  if (kind !== "number") throw UNREADABLE;
  if (braced) cursor.expect("}");
  return sign * Number(text);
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
