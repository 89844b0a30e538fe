// What follows a value: its unit, a scale word, or a noun.
import { englishFor } from "../languages.js";
import { UNREADABLE } from "../limits.js";
import { type Node, number, operation } from "../nodes.js";
import { productOf, unitNamed } from "../units.js";
import type { Cursor } from "./cursor.js";
import type { Token } from "./tokenise.js";
import { DIRECTIONS, FUNCTIONS, looksLikeWord, NOT_UNITS, NUMBER_WORDS, SCALES, SPELT, words } from "./vocabulary.js";
import { isJoint, SHORT_WORDS, seesWord } from "./words.js";

/**
 * Which letters outside `\text` are units. `usual` takes those that are hardly ever products, `spaced` also the m of
 * `5 m`, and `all` also that of `5m`.
 */
export type BareUnits = "none" | "usual" | "spaced" | "all";

const LONE_UNITS = "mgshLNJVWKΩACFHT";
/** The other units of two letters, such as mg and kN, are as often products. */
const SURE_UNITS = words("cm km kg ft oz Hz eV");
const AFTER_SPACE = words("in am pm AM PM mi ml yr hr lb yd qt mm nm Pa kJ kW");
const POWERS = new Map(Object.entries({ square: 2, sq: 2, cubic: 3, cu: 3 }));
const MARKS = new Map(
  Object.entries({ percent: "percent", pct: "percent", deg: "degrees", degree: "degrees" } as const),
);

/** Whether a unit or a noun comes next. */
export function seesUnit(cursor: Cursor, bare: BareUnits = "usual"): boolean {
  const token = cursor.peek();
  const { kind, text, prose, spaced } = token;
  // The "per hour" of $15/hour.
  if (text === "/")
    return bare !== "none" && /^(?:\w{3,}|hr|yr|lb|kg|km|cm|ft)$/.test(cursor.peek(1).text) && isUnit(cursor.peek(1));
  if (kind !== "letters" || isJoint(token)) return false;
  if (text === "mod" || SCALES.has(text) || text === "Å" || cursor.sees("a", ".", "m") || cursor.sees("p", ".", "m"))
    return true;
  if (FUNCTIONS.has(text)) return (text === "sec" || text === "min") && /^[,;/]?$/.test(cursor.peek(1).text);
  if (bare === "none" && !prose) return false;
  if (seesWord(cursor)) return true;
  if (text.length === 1) {
    if (cursor.peek(-1).text === "°") return true;
    if (cursor.peek(1).text === "_") return false;
    if (prose) return !"eiπ".includes(text);
    const follows = cursor.peek(1);
    // After a whole number, M is more likely a mass or a million than molar.
    const isLone = LONE_UNITS.includes(text) || (text === "M" && cursor.peek(-1).text.includes("."));
    const isAlone = follows.kind !== "letters" || (follows.spaced && (isUnit(follows) || isJoint(follows)));
    return (bare === "all" || (bare === "spaced" && spaced)) && isLone && isAlone;
  }
  if (/^(?:th|st|nd|rd)$/.test(text)) return cursor.peek(-1).kind === "number";
  if (!isUnit(token)) return false;
  if (text.length > 2 || SURE_UNITS.has(text) || bare === "all") return true;
  return spaced && (AFTER_SPACE.has(text) || followsNumeral(cursor));
}

function isUnit({ text }: Token): boolean {
  return unitNamed(text) !== undefined;
}

/** Whether a plain number comes just before, rather than a fraction or a variable. */
function followsNumeral(cursor: Cursor): boolean {
  const before = cursor.tokens.slice(Math.max(0, cursor.at - 6), cursor.at).map(({ text }) => text);
  return /(?:^|[-=≈,(] |\b(?:and|or) )[\d.e+-]+$|10 \^ (?:\{ )?(?:- )?\d+(?: \})?$/.test(before.join(" "));
}

/** Reads the unit after a value. Scales, percent and degrees change the value; unknown nouns are dropped. */
export function withUnit(cursor: Cursor, bare: Node): Node {
  const reader = new UnitReader(cursor, bare);
  while (reader.readSign() || reader.readWord());
  return reader.quantity();
}

class UnitReader {
  readonly #cursor: Cursor;
  readonly #start: number;
  readonly #powers = new Map<string, number>();
  #value: Node;
  /** -1 after a stroke or "per". */
  #sign = 1;
  /** Set by "square" or "cubic", for the next unit. */
  #exponent = 1;
  #last: string | undefined;
  #direction: string | undefined;
  #openBrackets = 0;
  #afterDegree: boolean;

  constructor(cursor: Cursor, value: Node) {
    this.#cursor = cursor;
    this.#start = cursor.at;
    this.#value = value;
    this.#afterDegree = cursor.peek(-1).text === "°" || cursor.peek(-2).text === "°";
  }

  quantity(): Node {
    if (this.#openBrackets > 0) throw UNREADABLE;
    const unit = productOf(this.#powers);
    const value = unit.startsWith("°") || unit === "K" ? withoutDegrees(this.#value) : this.#value;
    return inUnit(inUnit(value, unit), this.#direction);
  }

  readSign(): boolean {
    const cursor = this.#cursor;
    const { text, prose } = cursor.peek();
    const next = cursor.peek(1);
    if (cursor.eat("°") || cursor.eat("^", "°") || cursor.eat("^", "{", "°", "}")) this.#afterDegree = true;
    else if (cursor.eat("^")) this.#raise(this.#last, this.#sign * (readExponent(cursor) - 1));
    else if (cursor.eat("per", "cent")) this.#value = operation("percent", this.#value);
    else if (cursor.eat("/") || cursor.eat("per")) this.#sign = -1;
    else if (cursor.peek(-1).text === "/" && cursor.eat("(")) this.#openBrackets++;
    else if (this.#openBrackets > 0 && cursor.eat(")")) this.#openBrackets--;
    else if (/^[.*'-]$/.test(text) && (next.kind === "letters" || /^[°^]$/.test(next.text) || (text === "." && prose)))
      cursor.next();
    else return false;
    return true;
  }

  readWord(): boolean {
    const cursor = this.#cursor;
    const token = cursor.peek();
    if (token.kind !== "letters" || isJoint(token)) return false;
    const lower = token.text.toLowerCase();
    if (cursor.eat("mod")) this.#raise(`mod${readExponent(cursor)}`, 1);
    else if (/^[ap]$/.test(lower) && (cursor.eat(token.text, ".", "m") || cursor.eat(token.text, ".", "M")))
      this.#raise(`${lower}m`, 1);
    else this.#take(cursor.next(), isUnit(token) ? lower : (englishFor(token.text) ?? lower));
    return true;
  }

  #take(token: Token, word: string): void {
    const isFirst = this.#cursor.at === this.#start + 1;
    const singular = word.replace(/s$/, "");
    const direction = word.replace(/(?<=up|down)wards?$/, "");
    const [scale, mark, power] = [SCALES.get(singular), MARKS.get(singular), POWERS.get(word)];
    if (scale !== undefined && token.text !== "mN") this.#value = operation("mul", this.#value, number(scale));
    else if (DIRECTIONS.has(direction)) this.#direction = direction;
    else if (mark !== undefined) {
      this.#afterDegree = mark === "degrees";
      this.#value = operation(mark, this.#value);
    } else if (power !== undefined) this.#exponent = power;
    else if (!isFirst && /^(?:squared|cubed)$/.test(word))
      this.#raise(this.#last, this.#sign * (word === "squared" ? 1 : 2));
    else if (changesValue(word) || isMathAfterValue(token, isFirst)) throw UNREADABLE;
    else {
      this.#last = this.#unitOf(token.text);
      this.#raise(this.#last, this.#sign * this.#exponent);
      this.#exponent = 1;
      this.#afterDegree = false;
    }
  }

  #unitOf(text: string): string | undefined {
    // "in" is inches only when nothing follows it.
    if (text === "in" && seesWord(this.#cursor)) return undefined;
    if (this.#afterDegree && /^[CF]$/i.test(text)) return `°${text.toUpperCase()}`;
    // A symbol that is not in the table, such as statC, still conflicts with any other.
    const isSymbol =
      /^[A-Za-z]$|^[a-z]+[A-Z]|^[^aeiouy]{2,4}$/.test(text) &&
      /^[A-Za-z]+$/.test(text) &&
      !SHORT_WORDS.has(text) &&
      !looksLikeWord(text);
    return unitNamed(text) ?? (isSymbol ? text : undefined);
  }

  #raise(unit: string | undefined, by: number): void {
    if (unit !== undefined) this.#powers.set(unit, (this.#powers.get(unit) ?? 0) + by);
  }
}

/** `words` is one word, or the English for one. */
function changesValue(words: string): boolean {
  return (
    words.split(" ").some((word) => NOT_UNITS.has(word) || NUMBER_WORDS.has(word) || word === "or") ||
    /[上下不非]/.test(words)
  );
}

function withoutDegrees(node: Node): Node {
  if (node.kind !== "operation") return node;
  if (node.operator === "degrees") return node.items[0] as Node;
  return /^(?:neg|mul)$/.test(node.operator) ? { ...node, items: node.items.map(withoutDegrees) } : node;
}

function inUnit(value: Node, unit: string | undefined): Node {
  return unit ? { kind: "quantity", unit, items: [value] } : value;
}

function isMathAfterValue(token: Token, first: boolean): boolean {
  const { text, prose } = token;
  if (text === "π" || SPELT.has(text)) return true;
  return text.length === 1 && !isUnit(token) && (prose ? first && /[xyz]/.test(text) : /[a-zα-ω]/.test(text));
}

function readExponent(cursor: Cursor): number {
  const closer = cursor.eat("{") ? "}" : cursor.eat("(") ? ")" : undefined;
  const sign = cursor.eat("-") ? -1 : 1;
  const { kind, text } = cursor.next();
  if (kind !== "number" || !/^\d{1,9}(?:\.\d)?$/.test(text)) throw UNREADABLE;
  if (closer !== undefined) cursor.expect(closer);
  return sign * Number(text);
}
