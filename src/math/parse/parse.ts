// The structure of an answer: lists, labels, relations and sets. Arithmetic is in expression.ts.
import { MAX_ANSWER_LENGTH, MAX_ITEMS, UNREADABLE } from "../limits.js";
import { type Comparator, EMPTY_SET, type Joint, type Node, number } from "../nodes.js";
import type { Grammar } from "./atoms.js";
import { Cursor } from "./cursor.js";
import { Expressions } from "./expression.js";
import { family } from "./family.js";
import { type BareUnits, seesUnit, withUnit } from "./quantity.js";
import { type Token, tokenise } from "./tokenise.js";
import { FILLERS, NOT_UNITS, NUMBER_WORDS } from "./vocabulary.js";
import { isJoint, readWords, seesOneLetterWord, seesWord } from "./words.js";

export interface ParseOptions {
  /** Whether `1,250` is one number. */
  thousands: boolean;
  units: BareUnits;
}

export const USUAL: ParseOptions = { thousands: true, units: "usual" };

const COMPARATORS = new Set("=≈≠<≤>≥∈∉");
const COMBINERS = new Set("∪∩∖");
const GROUPING = new Set("(){}");
/** What ends an item, and so leaves a number before it standing alone. */
const ITEM_ENDS = new Set(["", ",", ")", "]", "}", "\\}"]);
const QUANTIFIERS = ["all", "any", "every", "some", "each"];
const LEADING_SIGNS = new Set(["≈", "=", "\\sim"]);

/** Gives `undefined` for text that is not mathematics as far as this parser knows. */
export function parse(text: string, { thousands, units }: ParseOptions): Node | undefined {
  if (text.length > MAX_ANSWER_LENGTH) return undefined;
  return unlessUnreadable(() => parseTokens(tokenise(text, thousands), units));
}

function unlessUnreadable(read: () => Node): Node | undefined {
  try {
    return read();
  } catch (error) {
    if (error === UNREADABLE) return undefined;
    throw error;
  }
}

function parseTokens(tokens: Token[], bareUnits: BareUnits): Node {
  const special =
    family(tokens, (formula) => parseTokens(formula, bareUnits)) ??
    (mayBeBased(tokens) ? basedNumber(tokens) : undefined) ??
    (mayBeChoice(tokens) ? choice(tokens, bareUnits) : undefined);
  if (special !== undefined) return special;
  const cursor = new Cursor(tokens);
  const node = new Parser(cursor, bareUnits).items();
  if (cursor.peek().kind !== "end") throw UNREADABLE;
  return node;
}

function mayBeBased(tokens: Token[]): boolean {
  return tokens.length <= 24 && tokens.some(({ text }) => text === "_" || text === "base");
}

/** `1F_{16}`, `(432)_5` or `77 base nine`. */
function basedNumber(tokens: Token[]): Node | undefined {
  const spelt = tokens.reduce((all, { text }) => (GROUPING.has(text) ? all : all + text), "");
  const match = /^(-?(?=[A-F]*\d|[A-F]{2})[\dA-Za-z.]+?)(?:_(?:base)?|(?:in)?base)(\d+|[a-z]+)$/.exec(spelt);
  return match === null ? undefined : inBase(match[1] as string, match[2] as string);
}

function inBase(digits: string, written: string): Node | undefined {
  const base = NUMBER_WORDS.get(written) ?? Number(written);
  if (!(base >= 2 && base <= 36)) return undefined;
  // 2a_3 is a product, since base 3 has no digit a.
  const fits = [...digits.replace(/[-.]/g, "")].every((digit) => Number.parseInt(digit, 36) < Math.max(base, 10));
  return fits ? { kind: "based", digits: digits.toUpperCase(), base } : undefined;
}

/** Whether it opens with an option's letter, after any fillers. */
function mayBeChoice(tokens: Token[]): boolean {
  return (
    (tokens[0]?.kind === "letters" || tokens[1]?.kind === "letters") && optionLetter(afterFillers(tokens)) !== undefined
  );
}

function afterFillers(tokens: Token[]): Cursor {
  const cursor = new Cursor(tokens);
  while (isFiller(cursor.peek())) cursor.next();
  return cursor;
}

/** `(C)`, `C)`, `C. 12` or `(C) 12`. */
function choice(tokens: Token[], bareUnits: BareUnits): Node | undefined {
  const cursor = afterFillers(tokens);
  const letter = optionLetter(cursor) as string;
  const rest = tokens.slice(cursor.at);
  const continues = /^(?:[,;*/^=+]|and|or)$/.test(cursor.peek().text);
  if (continues || (letter !== letter.toUpperCase() && rest.length > 1 && !cursor.peek().spaced)) return undefined;
  // Naming another option, or an alternative, makes it a list of guesses.
  for (; cursor.peek().kind !== "end"; cursor.at++) {
    const [{ text, spaced }, after] = [cursor.peek(), cursor.peek(1)];
    const startsLabel = (spaced || cursor.peek(-1).text === ")") && !cursor.sees(text, ":");
    const listed = /^[A-J]$/.test(text) && text !== letter && (after.kind === "end" || /^[A-J,]$/.test(after.text));
    const isAlone = cursor.at === tokens.length - rest.length || /^(?:[A-J,]|or|and)$/.test(cursor.peek(-1).text);
    if ((listed && isAlone) || /^(?:maybe|perhaps|possibly|wrong|incorrect)$/.test(text)) throw UNREADABLE;
    const another = startsLabel ? optionLetter(new Cursor(tokens.slice(cursor.at, cursor.at + 4))) : undefined;
    // Beside capitals, an (a) or an (I) is part of the option's text.
    if ((letter < "a" ? /^[A-HJ]$/ : /^[a-e]$/).test(another ?? "")) throw UNREADABLE;
  }
  const content = rest.length > 1 ? unlessUnreadable(() => parseTokens(rest, bareUnits)) : undefined;
  return { kind: "choice", letter: letter.toUpperCase(), items: content === undefined ? [] : [content] };
}

function isFiller({ kind, text }: Token): boolean {
  return kind === "letters" && text.length > 1 && FILLERS.has(text.toLowerCase());
}

function optionLetter(cursor: Cursor): string | undefined {
  const opened = cursor.sees("(");
  const letter = cursor.peek(opened ? 1 : 0);
  if (letter.kind !== "letters" || !(opened ? /^[A-Za-e]$/ : /^[A-Z]$/).test(letter.text)) return undefined;
  const closer = cursor.peek(opened ? 2 : 1).text;
  if (closer !== ")" && (opened || !/^[.:]$/.test(closer) || !cursor.peek(2).spaced)) return undefined;
  cursor.at += opened ? 3 : 2;
  return letter.text;
}

class Parser implements Grammar {
  readonly #cursor: Cursor;
  readonly #expressions: Expressions;
  readonly #bareUnits: BareUnits;

  constructor(cursor: Cursor, bareUnits: BareUnits) {
    this.#cursor = cursor;
    this.#expressions = new Expressions(cursor, this, bareUnits);
    this.#bareUnits = bareUnits;
  }

  items(): Node {
    const cursor = this.#cursor;
    const items = [this.#item()];
    let joint: Joint = ",";
    for (;;) {
      const comma = cursor.eat(",") || cursor.eat(";");
      if (this.#mayOpenRemark() && this.#skipRemark()) continue;
      const word = isJoint(cursor.peek()) ? cursor.peek().text.toLowerCase() : "";
      if (word === "and" || word === "or") cursor.next();
      else if (!comma || cursor.peek().kind === "end") break;
      if (word === "or" || (word === "and" && joint === ",")) joint = word;
      if (items.push(this.#item()) > MAX_ITEMS) throw UNREADABLE;
    }
    return items.length === 1 ? (items[0] as Node) : { kind: "list", joint, items };
  }

  set(): Node {
    const cursor = this.#cursor;
    if (cursor.eat("\\}")) return EMPTY_SET;
    const variable = cursor.peek().kind === "letters" ? cursor.peek().text : "";
    const suchThat = ["|", ":"].some(
      (bar) => cursor.eat(variable, bar) || cursor.eat(variable, "∈", "\\mathbb{R}", bar),
    );
    const inner = this.items();
    cursor.expect("\\}");
    if (suchThat) return { kind: "such-that", items: [inner] };
    return { kind: "set", items: inner.kind === "list" ? inner.items : [inner] };
  }

  #mayOpenRemark(): boolean {
    const { kind, text } = this.#cursor.peek();
    return kind === "letters" || text === "(" || text === "∀";
  }

  /** Passes "for all x", "k ∈ Z" and the like, which say nothing about the value. */
  #skipRemark(): boolean {
    const cursor = this.#cursor;
    const start = cursor.at;
    const opened = cursor.eat("(");
    const quantified = cursor.eat("∀") || (cursor.sees("for") && QUANTIFIERS.some((word) => cursor.eat("for", word)));
    const conditional = !quantified && (cursor.eat("for") || cursor.eat("where") || cursor.eat("as"));
    // In "where a, b ∈ R", the last name stands for all.
    while (conditional && cursor.peek().kind === "letters" && cursor.peek(1).text === ",") cursor.at += 2;
    const name = cursor.peek();
    const sign = cursor.peek(1);
    const bound = cursor.peek(2);
    // A range that ends the answer, as in "for n ≥ 1". One in the middle may be a case among several.
    const endsIt =
      cursor.peek(opened ? 4 : 3).kind === "end" && !cursor.tokens.slice(0, start).some(({ text }) => text === "for");
    // A bound on a constant, as in "where c > 0", is part of the answer.
    const isRange =
      (conditional || opened) &&
      /^[kmnrtx]$/.test(name.text) &&
      /^[≥>]$/.test(sign.text) &&
      /^[01]$/.test(bound.text) &&
      endsIt;
    const isConstant = conditional && sign.text === "is" && cursor.tokens.at(-2)?.text === "constant";
    const isLimit = conditional && sign.text === "→" && endsIt;
    const ranging =
      name.kind === "letters" &&
      (isRange || isConstant || isLimit || (sign.text === "∈" && /^(?:\\mathbb|[ZNR]$)/.test(bound.text)));
    // A unit or a noun may stand in brackets too, but the (B) of "(A), (B)" is neither.
    const noun =
      opened && seesUnit(cursor) && (name.text.length > 1 || !/^[,;)]$/.test(cursor.tokens[start - 1]?.text ?? ""));
    if (!quantified && !ranging && !noun) {
      cursor.at = start;
      return false;
    }
    for (
      let token = cursor.peek();
      token.kind !== "end" && !/^(?:[,;)]|\\\})$/.test(token.text);
      token = cursor.peek()
    ) {
      if (isJoint(token)) break;
      if (NOT_UNITS.has(token.text.toLowerCase()) && token.text !== "to") throw UNREADABLE;
      cursor.next();
    }
    if (opened) cursor.expect(")");
    return true;
  }

  #item(): Node {
    const cursor = this.#cursor;
    if (cursor.peek().kind !== "number") this.#skipLeadIn();
    else if (ITEM_ENDS.has(cursor.peek(1).text)) return number(cursor.next().text);

    const items = [this.#side()];
    const comparators: Comparator[] = [];
    // "Maximum: 3" is labelled just as "maximum = 3" is.
    if (items[0]?.kind === "words" && cursor.eat(":")) {
      comparators.push("=");
      items.push(this.#side());
    }
    while (COMPARATORS.has(cursor.peek().text)) {
      comparators.push(cursor.next().text as Comparator);
      items.push(this.#side());
    }
    return comparators.length === 0 ? (items[0] as Node) : { kind: "relation", comparators, items };
  }

  #skipLeadIn(): void {
    const cursor = this.#cursor;
    while (isFiller(cursor.peek()) && cursor.peek(1).kind !== "end") cursor.next();
    if (cursor.at > 0 && cursor.peek(-1).kind === "letters") cursor.eat(":");
    if (LEADING_SIGNS.has(cursor.peek().text)) cursor.next();
  }

  #side(): Node {
    const cursor = this.#cursor;
    const { kind, text } = cursor.peek();
    // The order of capitals matters, as it does not in a product.
    const isName = kind === "letters" && cursor.tokens.length === 2 && /^[A-Z]{3,}$/.test(text);
    if (isName || seesWord(cursor) || seesOneLetterWord(cursor)) return readWords(cursor);
    let node = this.#value();
    let levels = 0;
    for (; COMBINERS.has(cursor.peek().text); levels++) {
      cursor.descend();
      node = { kind: "combination", operator: cursor.next().text as "∪", items: [node, this.#value()] };
    }
    cursor.ascend(levels);
    return node;
  }

  #value(): Node {
    const cursor = this.#cursor;
    let value = this.#expressions.sum();
    if (cursor.sees(":")) {
      value = { kind: "ratio", items: [value] };
      while (cursor.eat(":")) value.items.push(this.#expressions.sum());
    }
    return seesUnit(cursor, this.#bareUnits) ? withUnit(cursor, value) : value;
  }
}
