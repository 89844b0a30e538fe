// The smallest parts of an expression: numbers, names, functions, fractions and whatever is in brackets.
import { UNREADABLE } from "../limits.js";
import {
  childrenOf,
  EMPTY_SET,
  isInteger,
  type Node,
  number,
  type Operator,
  operation,
  REALS,
  TRIGONOMETRIC,
} from "../nodes.js";
import { show } from "../show.js";
import type { Cursor } from "./cursor.js";
import { FUNCTIONS, INFINITIES, SPELT } from "./vocabulary.js";
import { isNamedMath } from "./words.js";

const CLOSERS: Record<string, string | undefined> = { "⌊": "⌋", "⌈": "⌉", "|": "|" };
const ENCLOSING: Record<string, Operator> = { "⌊": "floor", "⌈": "ceil", "|": "abs" };
const ACCENTS: Record<string, string | undefined> = { "\\dot": "'", "\\ddot": "''", "\\hat": "^", "\\tilde": "~" };
/** Names that plain text runs into the letters after them, as in `sinx` and `2pir`. */
const LEADING_NAME = /^(?:(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|sqrt|pi)(?=[a-z]$)/;

export interface Grammar {
  /** Items between brackets. */
  items(): Node;
  /** What follows an opening `\{`. */
  set(): Node;
}

/** The expressions that may stand within an atom. */
type Operands = Record<"sum" | "operand" | "exponent", () => Node>;

export class Atoms {
  readonly #cursor: Cursor;
  readonly #expressions: Operands;
  readonly #grammar: Grammar;
  #insideBars = false;

  constructor(cursor: Cursor, expressions: Operands, grammar: Grammar) {
    this.#cursor = cursor;
    this.#expressions = expressions;
    this.#grammar = grammar;
  }

  atom(): Node {
    this.#cursor.descend();
    const { kind } = this.#cursor.peek();
    const node = kind === "letters" ? this.#named() : kind === "sign" ? this.#signed() : this.#number();
    this.#cursor.ascend();
    return node;
  }

  /** A command's argument. `oneDigit` is LaTeX's rule for `\frac12`; in `2^10` and `\sqrt12` all the digits are meant. */
  argument(oneDigit: boolean): Node {
    const { kind, text } = this.#cursor.peek();
    return oneDigit && kind === "number" && /^\d\d/.test(text) ? number(this.#cursor.split(1)) : this.atom();
  }

  /** Whether a bar after a value begins an absolute value, rather than ending one or meaning "such that". */
  opensBars(): boolean {
    if (this.#insideBars) return false;
    const later = this.#cursor.tokens.slice(this.#cursor.at + 1, this.#cursor.at + 40);
    return later.some(({ text }) => text === "|");
  }

  #number(): Node {
    const { kind, text } = this.#cursor.next();
    return kind === "number" ? number(text) : repeatingDecimal(text);
  }

  #named(): Node {
    const cursor = this.#cursor;
    const { text, prose } = cursor.peek();
    const whole = text.length === 1 || isNamedMath(text) || (prose && text.length > 2);
    const taken = cursor.split(whole ? text.length : (LEADING_NAME.exec(text)?.[0].length ?? 1));
    const operator = FUNCTIONS.get(taken);
    if (operator !== undefined) return this.#function(operator);
    if (INFINITIES.has(taken)) return { kind: "constant", name: "∞" };

    const name = this.#decorated(SPELT.get(taken) ?? taken);
    if (name === "π" || name === "e" || name === "i") return { kind: "constant", name };
    // C_{10}^{3} is 10 choose 3, as Chinese and Russian books write it.
    const total = name.length > 1 && cursor.sees("^") ? /^C_\{?(\d+)\}?$/.exec(name)?.[1] : undefined;
    if (total !== undefined && Number(total) > 2 && cursor.eat("^"))
      return operation("binom", number(total), this.argument(false));
    // a(b + c) is a product. Only f, or several arguments, make a call.
    if (!cursor.sees("(") || (!/^f(?:$|['_])/.test(name) && !this.#seesArguments())) return { kind: "symbol", name };
    const items = this.#arguments();
    return name === "C" && items.length === 2 ? operation("binom", ...items) : { kind: "call", name, items };
  }

  /** A name with its subscript and primes. */
  #decorated(letter: string): string {
    const cursor = this.#cursor;
    let name = letter;
    if (cursor.eat("_")) name += `_${this.#subscript()}`;
    while (cursor.eat("'") || cursor.eat("^", "{", "'", "}") || cursor.eat("^", "'")) name += "'";
    return name;
  }

  #subscript(): string {
    const cursor = this.#cursor;
    if (!cursor.eat("{")) return cursor.peek().kind === "letters" ? cursor.split(1) : cursor.next().text;
    let text = "";
    for (let depth = 1; ; ) {
      const token = cursor.next();
      if (token.text === "{") depth++;
      else if (token.text !== "}") text += token.text;
      else if (--depth === 0) return text.length > 1 ? `{${text}}` : text;
    }
  }

  #seesArguments(): boolean {
    for (let ahead = 1; ahead < 12; ahead++) {
      const { text } = this.#cursor.peek(ahead);
      if (text === ",") return true;
      if (text === "(" || text === ")" || text === "") break;
    }
    return false;
  }

  #arguments(): Node[] {
    const inner = this.atom();
    return inner.kind === "bracketed" || inner.kind === "set" || inner.kind === "list" ? inner.items : [inner];
  }

  #function(name: Operator | "sqrt" | "cbrt" | "lg"): Node {
    const cursor = this.#cursor;
    if (name === "sqrt" || name === "cbrt") return operation("root", this.atom(), number(name === "sqrt" ? "2" : "3"));
    const base = name === "log" && cursor.eat("_") ? this.argument(true) : undefined;
    let power = cursor.eat("^") ? this.#expressions.exponent() : undefined;
    let operator: Operator = name === "lg" ? "log" : name;
    if (power !== undefined && show(power) === "-1") {
      const inverse = TRIGONOMETRIC.find((other) => other === `arc${name}`);
      if (inverse === undefined) throw UNREADABLE;
      operator = inverse;
      power = undefined;
    }
    // log2(8) and log10(x), as programs write them.
    const { kind, spaced } = cursor.peek();
    const glued = name === "log" && !base && kind === "number" && !spaced && cursor.peek(1).text === "(";
    const stated = glued ? this.#number() : name === "lg" ? number("10") : base;
    const items = /^(?:[([{|]|\\\{)$/.test(cursor.peek().text) ? this.#arguments() : [this.#expressions.operand()];
    const node: Node = { kind: "operation", operator, items: stated === undefined ? items : items.concat(stated) };
    return power === undefined ? node : operation("pow", node, power);
  }

  #signed(): Node {
    const cursor = this.#cursor;
    const { text } = cursor.next();
    switch (text) {
      case "(":
      case "[":
      case "⟨":
      case "{":
        return this.#bracketed(text);
      case "\\{":
        return this.#withoutBars(() => this.#grammar.set());
      case "\\frac":
        return fraction(this.argument(true), this.argument(true));
      case "\\binom":
        return operation("binom", this.argument(true), this.argument(true));
      case "√":
        return this.#root();
      case "∞":
        return { kind: "constant", name: "∞" };
      case "∅":
        return EMPTY_SET;
      case "∠":
        return { kind: "symbol", name: this.#decorated(`∠${cursor.next().text}`) };
      case "\\bar":
      case "\\overline":
        return operation("conjugate", this.argument(true));
      case "\\mathbb{R}":
        return REALS;
    }
    const closer = CLOSERS[text];
    if (closer !== undefined) return operation(ENCLOSING[text] as Operator, this.#enclosed(closer));
    if (ACCENTS[text] !== undefined)
      return { kind: "symbol", name: this.#decorated(show(this.atom())) + ACCENTS[text] };
    if (/^\\begin\{(?:[pbB]?matrix|smallmatrix|array)\}$/.test(text)) return this.#matrix(text.replace("begin", "end"));
    if (text.startsWith("\\mathbb")) return { kind: "words", text: this.#decorated(text) };
    throw UNREADABLE;
  }

  #root(): Node {
    const index = this.#cursor.eat("[") ? this.#enclosed("]") : number("2");
    return operation("root", this.argument(false), index);
  }

  #enclosed(closer: string): Node {
    const outside = this.#insideBars;
    this.#insideBars = closer === "|";
    const inner = this.#expressions.sum();
    this.#insideBars = outside;
    this.#cursor.expect(closer);
    return inner;
  }

  #bracketed(open: string): Node {
    const cursor = this.#cursor;
    if (open === "{" && cursor.eat("}")) return EMPTY_SET;
    // Most braces hold one number or letter, which needs none of the grammar.
    if (
      open === "{" &&
      cursor.peek(1).text === "}" &&
      (cursor.peek().kind === "number" || /^[a-z]$/.test(cursor.peek().text))
    ) {
      const only = this.atom();
      cursor.next();
      return only;
    }
    const inner = this.#withoutBars(() => this.#grammar.items());
    if (open === "{" && cursor.eat("\\choose")) return operation("binom", inner, this.#enclosed("}"));
    const close = cursor.next().text;
    const pair = open + close;
    if (pair === "{}") return inner.kind === "list" ? { kind: "set", items: inner.items } : inner;
    if (inner.kind !== "list" || inner.joint === "or") {
      if (pair !== "()" && pair !== "[]") throw UNREADABLE;
      // A parenthesised whole number is a factor, never the start of a mixed number.
      return isInteger(inner) && cursor.sees("\\frac") ? operation("add", inner) : inner;
    }
    const row = inner.items[0];
    const isRow = (item: Node) =>
      item.kind === "bracketed" && row?.kind === "bracketed" && item.items.length === row.items.length;
    if (pair === "[]" && cursor.peek(-2).text === "]" && inner.items.every(isRow)) {
      return { kind: "matrix", columns: childrenOf(row as Node).length, items: inner.items.flatMap(childrenOf) };
    }
    // A transposed row is still that vector.
    if (!cursor.eat("^", "T")) cursor.eat("^", "{", "T", "}");
    if (pair === "⟨⟩" || (pair === "[]" && inner.items.length > 2))
      return { kind: "bracketed", open: "(", close: ")", items: inner.items };
    if (!/^[([][)\]]$/.test(pair)) throw UNREADABLE;
    return { kind: "bracketed", open, close, items: inner.items };
  }

  #withoutBars(read: () => Node): Node {
    const outside = this.#insideBars;
    this.#insideBars = false;
    const node = read();
    this.#insideBars = outside;
    return node;
  }

  #matrix(end: string): Node {
    const cursor = this.#cursor;
    const rows: Node[][] = [];
    do {
      if (cursor.sees(end)) break;
      const row = [this.#expressions.sum()];
      while (cursor.eat("&")) row.push(this.#expressions.sum());
      rows.push(row);
    } while (cursor.eat("\\\\"));
    cursor.expect(end);
    const columns = rows[0]?.length;
    if (columns === undefined || rows.some((row) => row.length !== columns)) throw UNREADABLE;
    return { kind: "matrix", columns, items: rows.flat() };
  }
}

/** From a token such as `0.1(6)`. */
function repeatingDecimal(text: string): Node {
  const [whole = "", fraction = "", period = ""] = text.split(/[.()]/);
  const repeating = operation("div", number(period), number("9".repeat(period.length) + "0".repeat(fraction.length)));
  return operation("add", number(`${whole}.${fraction}0`), repeating);
}

/** `\frac{dy}{dx}` is the symbol y′, as `\dot y` is. */
function fraction(top: Node, bottom: Node): Node {
  const of = differentialOf(top);
  return of !== undefined && differentialOf(bottom) !== undefined
    ? { kind: "symbol", name: `${of}'` }
    : operation("div", top, bottom);
}

/** The y of dy. */
function differentialOf(node: Node): string | undefined {
  if (node.kind !== "operation" || node.operator !== "mul" || node.items.length !== 2) return undefined;
  const d = node.items[0];
  const variable = node.items[1];
  return d?.kind === "symbol" && d.name === "d" && variable?.kind === "symbol" ? variable.name : undefined;
}
