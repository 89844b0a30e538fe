// `x = 5` is the answer 5 with a label.
import { childrenOf, contains, isConstant, isScalar, type Node, variablesOf } from "../nodes.js";
import { show } from "../show.js";
import type { Context } from "./context.js";
import { rounds } from "./rounding.js";

export interface Labelled {
  label: Node | undefined;
  /** The ways in which the value is given. They agree, as in `π/2 ≈ 1.57`. */
  values: Node[];
}

export function isEquation(node: Node): boolean {
  return node.kind === "relation" && node.comparators.every((sign) => sign === "=" || sign === "≈");
}

/** Whether it only names a quantity: `x`, `AB`, `f(x)`, `T(10)`, `\tan A`, `(x, y)` or words. */
export function isName(node: Node): boolean {
  if (node.kind === "symbol" || node.kind === "call") return true;
  // "All functions except f = 0" describes more than its last value.
  if (node.kind === "words") return !/^(?:all|every|any) |\b(?:except|other than|not)\b/.test(node.text);
  if (node.kind === "constant") return node.name === "e" || node.name === "i";
  if (node.kind === "bracketed" || node.kind === "ratio") return node.items.every(isName);
  if (node.kind !== "operation" || isConstant(node)) return false;
  if (node.operator === "pow") return /^[fgh]\^\(-1\)$/.test(show(node));
  if (node.operator === "mul")
    return isName(node.items[0] as Node) && node.items.every((item) => isName(item) || item.kind === "number");
  return !/^(?:add|neg|root)$/.test(node.operator) && node.items.every(isName);
}

/** Splits an equation into a label and a value. Gives `undefined` for one that says more, such as `x^2 = 4`. */
export function labelled(node: Node, context: Context, isAnswer = false): Labelled | undefined {
  if (node.kind !== "relation" || !isEquation(node)) return undefined;
  const first = node.items[0] as Node;
  const last = node.items.at(-1) as Node;
  const isValue = (side: Node): boolean => !isName(side) && isConstant(side);
  if (!isValue(first) && !isName(first) && !((isAnswer || isQuotient(first)) && namesAValue(first, last)))
    return undefined;

  // Working such as "m + n = 25 + 169 = 194" states its last side, and the one before an approximation.
  const before = node.items.at(-2) as Node;
  const label = isValue(first) ? undefined : first;
  if (!isValue(before)) return { label, values: [last] };
  if (context.exactly(() => context.same(before, last))) return { label, values: [last] };
  if (rounds(withoutUnit(last), withoutUnit(before), 1, context)) return { label, values: [before, last] };
  // A conversion such as "0.036 L = 36 mL" offers one value in each unit.
  if (before.kind === "quantity" && last.kind === "quantity" && before.unit !== last.unit)
    return { label, values: [last] };
  return node.comparators.at(-1) === "≈" ? { label, values: [before] } : undefined;
}

/** In an answer, `m + n = 194` gives the value that was asked for, while `x + y = 0` is more likely a line. */
function namesAValue(left: Node, right: Node): boolean {
  const plain = !contains(
    left,
    (part) =>
      part.kind === "operation" &&
      /^(?:mul|div)$/.test(part.operator) &&
      part.items.some(({ kind }) => kind === "number"),
  );
  return plain && variablesOf(left).length > 1 && isScalar(left) && isConstant(right) && show(right) !== "0";
}

/** Such as a relative change, which even a reference gives as the name of a value. */
function isQuotient(node: Node): boolean {
  return node.kind === "operation" && node.operator === "div";
}

function withoutUnit(node: Node): Node {
  return node.kind === "quantity" ? node.items[0] : node;
}

/** The variable of a label such as `f(x)` or `y(t)`. */
export function argumentOf(label: Node): string | undefined {
  const items = childrenOf(label);
  const argument =
    label.kind === "call" ? items[0] : label.kind === "operation" && label.operator === "mul" ? items[1] : undefined;
  return argument?.kind === "symbol" && items.length === (label.kind === "call" ? 1 : 2) ? argument.name : undefined;
}
