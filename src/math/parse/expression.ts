// Arithmetic: sums, products, powers and functions, down to the atoms.

import { UNREADABLE } from "../limits.js";
import { isInteger, type Node, number, type Operator, operation } from "../nodes.js";
import { show } from "../show.js";
import type { Grammar } from "./atoms.js";
import { Atoms } from "./atoms.js";
import type { Cursor } from "./cursor.js";
import { product, scaled, sum } from "./matrices.js";
import { type BareUnits, seesUnit } from "./quantity.js";
import { FUNCTIONS, words } from "./vocabulary.js";
import { isJoint } from "./words.js";

const SIGNS = new Map<string, Operator>(Object.entries({ "-": "neg", "±": "plusminus", "∓": "minusplus" } as const));
const POSTFIXES = new Map<string, Operator>(
  Object.entries({ "!": "factorial", "%": "percent", "°": "degrees" } as const),
);
const ORDINALS = words("th st nd rd");
const FACTOR_STARTS = words(String.raw`( [ { √ ⌊ ⌈ ∠ ∞ \frac \binom \dot \ddot \bar \overline \hat \tilde`);

export class Expressions {
  readonly #cursor: Cursor;
  readonly #atoms: Atoms;
  readonly #bareUnits: BareUnits;

  constructor(cursor: Cursor, grammar: Grammar, bareUnits: BareUnits) {
    this.#cursor = cursor;
    this.#atoms = new Atoms(cursor, this, grammar);
    this.#bareUnits = bareUnits;
  }

  sum(): Node {
    const first = this.#signed(this.#product);
    if (!isSign(this.#cursor.peek().text)) return first;
    const terms = [first];
    while (isSign(this.#cursor.peek().text)) terms.push(this.#signed(this.#product));
    return sum(terms);
  }

  /** What a function without brackets applies to: `\sin 2x \cos x` takes `2x`. */
  operand(): Node {
    return this.#signed(() => this.#juxtaposed(true));
  }

  /** What follows a `^`. */
  exponent(): Node {
    this.#cursor.descend();
    const base = this.#signed(() => this.#atoms.argument(false));
    const node = this.#cursor.eat("^") ? operation("pow", base, this.exponent()) : base;
    this.#cursor.ascend();
    return node;
  }

  #signed(read: (this: Expressions) => Node): Node {
    const { text } = this.#cursor.peek();
    if (!isSign(text)) return read.call(this);
    this.#cursor.next();
    this.#cursor.descend();
    const value = this.#signed(read);
    this.#cursor.ascend();
    const operator = SIGNS.get(text);
    return operator === undefined ? value : scaled(value, (entry) => operation(operator, entry));
  }

  #product(): Node {
    const cursor = this.#cursor;
    const first = this.#juxtaposed(false);
    return cursor.sees("*") || cursor.sees("/") || cursor.sees("x") ? this.#productFrom(first) : first;
  }

  #productFrom(first: Node): Node {
    const cursor = this.#cursor;
    const above = [first];
    const below: Node[] = [];
    for (;;) {
      if (cursor.eat("*") || this.#eatLetterTimes()) above.push(this.#signed(() => this.#juxtaposed(false)));
      else if (cursor.sees("/") && !seesUnit(cursor, this.#bareUnits)) {
        cursor.next();
        // 1/2x is half of x, but a/2x is a over 2x.
        const plain = cursor.peek().kind === "number" && above.at(-1)?.kind === "number";
        below.push(plain ? this.#power() : this.#signed(() => this.#juxtaposed(true)));
        if (this.#seesFactor()) above.push(this.#juxtaposed(false));
      } else break;
    }
    const top = product(above);
    return below.length === 0 ? top : scaled(top, (entry) => operation("div", entry, product(below)));
  }

  /** The x of `6 x 10^3`. */
  #seesLetterTimes(): boolean {
    const cursor = this.#cursor;
    if (!cursor.sees("x")) return false;
    if (cursor.peek(-1).kind !== "number" || cursor.peek(1).kind !== "number") return false;
    return (cursor.peek().spaced && cursor.peek(1).spaced) || cursor.sees("x", "10", "^");
  }

  #eatLetterTimes(): boolean {
    return this.#seesLetterTimes() && this.#cursor.eat("x");
  }

  #juxtaposed(untilFunction: boolean): Node {
    const cursor = this.#cursor;
    const first = this.#power();
    const factors = [cursor.sees("\\frac") || cursor.peek().kind === "number" ? this.#mixed(first) : first];
    while (this.#seesFactor()) {
      const { kind, text } = cursor.peek();
      if (untilFunction && FUNCTIONS.has(text) && text !== "sqrt") break;
      // "2 3" is two numbers and "x2" a name, but "(x)2" and "n2^n" are products.
      const before = cursor.peek(-1);
      const mayBeNumber =
        before.kind === "sign" || before.text === "π" || (before.kind === "letters" && cursor.peek(1).text === "^");
      if (kind !== "letters" && kind !== "sign" && !mayBeNumber) throw UNREADABLE;
      factors.push(this.#power());
    }
    return product(factors);
  }

  #seesFactor(): boolean {
    const cursor = this.#cursor;
    const token = cursor.peek();
    if (token.kind === "letters")
      return !isJoint(token) && !seesUnit(cursor, this.#bareUnits) && !this.#seesLetterTimes();
    if (token.kind !== "sign") return token.kind !== "end";
    if (token.text === "}") return false;
    if (token.text === "|") return this.#atoms.opensBars();
    // A remark such as (k ∈ Z) is no factor.
    return (
      (FACTOR_STARTS.has(token.text) || token.text.startsWith("\\begin")) && !(token.text === "(" && this.#seesRemark())
    );
  }

  #seesRemark(): boolean {
    const cursor = this.#cursor;
    if (/^[∈≥>]$/.test(cursor.peek(2).text)) return true;
    cursor.at++;
    const remark = isJoint(cursor.peek()) || seesUnit(cursor);
    cursor.at--;
    return remark;
  }

  /** A whole number and a proper fraction are a mixed number. */
  #mixed(whole: Node): Node {
    const cursor = this.#cursor;
    if (!isInteger(whole)) return whole;
    let fraction: Node;
    if (cursor.sees("\\frac")) fraction = this.#atoms.atom();
    else if (cursor.peek().kind === "number" && cursor.peek(1).text === "/" && cursor.peek(2).kind === "number") {
      fraction = operation("div", number(cursor.peek().text), number(cursor.peek(2).text));
      cursor.at += 3;
    } else return whole;
    const [top, bottom] = fraction.kind === "operation" ? fraction.items : [];
    const proper = top && bottom && isInteger(top) && isInteger(bottom) && BigInt(show(top)) < BigInt(show(bottom));
    if (proper && !cursor.sees("^")) return this.#postfixed(operation("add", whole, fraction));
    if (cursor.peek(-2).text === "/") throw UNREADABLE;
    return operation("mul", whole, this.#postfixed(fraction));
  }

  #power(): Node {
    const atom = this.#atoms.atom();
    const { text } = this.#cursor.peek();
    return text === "^" || POSTFIXES.has(text) ? this.#postfixed(atom) : atom;
  }

  #postfixed(base: Node): Node {
    const cursor = this.#cursor;
    let node = base;
    let levels = 0;
    for (; cursor.peek().kind === "sign"; levels++) {
      const postfix = POSTFIXES.get(cursor.peek().text);
      if (cursor.sees("!", "!")) {
        cursor.at += 2;
        node = { kind: "call", name: "double factorial", items: [node] };
      } else if (postfix !== undefined) {
        cursor.next();
        node = operation(postfix, node);
      } else if (cursor.eat("^", "°") || cursor.eat("^", "{", "°", "}")) node = operation("degrees", node);
      else if (!cursor.eat("^")) break;
      else if (!this.#eatOrdinal(node)) node = operation("pow", node, this.exponent());
      cursor.descend();
    }
    cursor.ascend(levels);
    return node;
  }

  #eatOrdinal(base: Node): boolean {
    const ending = this.#cursor.peek(1).text;
    return ORDINALS.has(ending) && isInteger(base) && this.#cursor.eat("{", ending, "}");
  }
}

function isSign(text: string): boolean {
  return text === "+" || SIGNS.has(text);
}
