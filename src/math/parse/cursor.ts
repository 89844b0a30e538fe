import { MAX_DEPTH, UNREADABLE } from "../limits.js";
import type { Token } from "./tokenise.js";

/** A place in a list of tokens, the last of which is its end. */
export class Cursor {
  readonly tokens: Token[];
  at = 0;
  #depth = 0;

  constructor(tokens: Token[]) {
    this.tokens = tokens;
  }

  /** Past either end, it gives the end token. */
  peek(ahead = 0): Token {
    const at = this.at + ahead;
    return (at >= 0 && at < this.tokens.length ? this.tokens[at] : this.tokens[this.tokens.length - 1]) as Token;
  }

  next(): Token {
    const token = this.peek();
    if (token.kind === "end") throw UNREADABLE;
    this.at++;
    return token;
  }

  /** Whether the next tokens have these texts. */
  sees(first: string, second?: string, third?: string, fourth?: string): boolean {
    return (
      this.peek().text === first &&
      (second === undefined || this.peek(1).text === second) &&
      (third === undefined || this.peek(2).text === third) &&
      (fourth === undefined || this.peek(3).text === fourth)
    );
  }

  /** Passes these tokens if they come next. */
  eat(first: string, second?: string, third?: string, fourth?: string): boolean {
    if (!this.sees(first, second, third, fourth)) return false;
    this.at += second === undefined ? 1 : third === undefined ? 2 : fourth === undefined ? 3 : 4;
    return true;
  }

  expect(text: string): void {
    if (!this.eat(text)) throw UNREADABLE;
  }

  /** Takes the first characters of the next token, and leaves the rest, as `\frac12` needs. */
  split(length: number): string {
    const token = this.peek();
    if (token.text.length <= length) return this.next().text;
    this.tokens[this.at] = { kind: token.kind, text: token.text.slice(length), spaced: false, prose: token.prose };
    return token.text.slice(0, length);
  }

  /** Counts one more level of the tree being built, until `ascend`. */
  descend(): void {
    if (++this.#depth > MAX_DEPTH) throw UNREADABLE;
  }

  ascend(levels = 1): void {
    this.#depth -= levels;
  }
}
