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

  peek(ahead = 0): Token {
    return this.tokens[Math.min(Math.max(this.at + ahead, 0), this.tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    if (token.kind === "end") throw UNREADABLE;
    this.at++;
    return token;
  }

  /** Whether the next tokens have these texts. */
  sees(...texts: string[]): boolean {
    for (let ahead = 0; ahead < texts.length; ahead++) if (this.peek(ahead).text !== texts[ahead]) return false;
    return true;
  }

  /** Passes these tokens if they come next. */
  eat(...texts: string[]): boolean {
    if (!this.sees(...texts)) return false;
    this.at += texts.length;
    return true;
  }

  expect(text: string): void {
    if (!this.eat(text)) throw UNREADABLE;
  }

  /** Takes the first characters of the next token, and leaves the rest, as `\frac12` needs. */
  split(length: number): string {
    const token = this.peek();
    if (token.text.length <= length) return this.next().text;
    this.tokens[this.at] = { ...token, text: token.text.slice(length), spaced: false };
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
