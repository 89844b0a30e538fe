// Set-builder notation with a formula, such as `\{2k + 1 \mid k \in \mathbb{Z}\}`.
import { type Node, renamed, variablesOf } from "../nodes.js";
import type { Token } from "./tokenise.js";

/** What every family's parameter is called, so that its own name does not matter. */
export const PARAMETER = "∗";

export function family(tokens: Token[], parseTokens: (tokens: Token[]) => Node): Node | undefined {
  if (tokens[0]?.text !== "\\{" || tokens.length < 8) return undefined;
  const [joint, name, sign, domain, close, end] = tokens.slice(-6) as [Token, Token, Token, Token, Token, Token];
  const set = /^(?:\\mathbb\{)?([NZQR])\}?$/.exec(domain.text)?.[1];
  if (!/^[|:,]$/.test(joint.text) || sign.text !== "∈" || set === undefined || close.text !== "\\}") return undefined;
  // In {x | x = 2k + 1, k ∈ Z} the formula follows the equals sign.
  const [, variable, bar, again, equals] = tokens.map(({ text }) => text);
  const isNamed = /^[|:]$/.test(bar ?? "") && variable === again && equals === "=";
  if (joint.text === "," && !isNamed) return undefined;
  const formula = parseTokens([...tokens.slice(isNamed ? 5 : 1, -6), end]);
  if (formula.kind === "symbol" || !variablesOf(formula).includes(name.text)) return undefined;
  return { kind: "family", domain: set, items: [renamed(formula, name.text, PARAMETER)] };
}
