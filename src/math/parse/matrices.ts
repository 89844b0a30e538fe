// Arithmetic on matrices and vectors is done as they are read, so that only their entries are compared.
import { UNREADABLE } from "../limits.js";
import { contains, type Node, type NodeOf, operation } from "../nodes.js";

/** Each product copies its factors' entries, so a chain of them would grow without bound. */
const MAX_PRODUCTS = 125;

export function sum(terms: Node[]): Node {
  const [first] = terms;
  if (first?.kind !== "matrix") return { kind: "operation", operator: "add", items: terms };
  const entries = terms.map((term) => {
    if (term.kind !== "matrix" || term.columns !== first.columns || term.items.length !== first.items.length)
      throw UNREADABLE;
    return term.items;
  });
  return { ...first, items: first.items.map((_, at) => operation("add", ...entries.map((row) => row[at] as Node))) };
}

export function product(factors: Node[]): Node {
  if (factors.length === 1) return factors[0] as Node;
  const last = factors.at(-1) as Node;
  if (last.kind !== "matrix" && last.kind !== "bracketed")
    return { kind: "operation", operator: "mul", items: factors };
  const others = factors.slice(0, -1);
  if (others.length === 1 && others[0]?.kind === "matrix" && last.kind === "matrix") return multiplied(others[0], last);
  if (others.some((factor) => contains(factor, ({ kind }) => kind === "matrix" || kind === "bracketed")))
    throw UNREADABLE;
  return scaled(last, (entry) => operation("mul", ...others, entry));
}

function multiplied(left: NodeOf<"matrix">, right: NodeOf<"matrix">): Node {
  const isPlain = (entry: Node): boolean =>
    !contains(entry, (part) => part.kind === "matrix" || (part.kind === "operation" && part.operator === "add"));
  const fits = left.columns * right.columns === right.items.length && left.items.length * right.columns <= MAX_PRODUCTS;
  if (!fits || ![...left.items, ...right.items].every(isPlain)) throw UNREADABLE;
  const items = Array.from({ length: (left.items.length / left.columns) * right.columns }, (_, at) => {
    const start = Math.floor(at / right.columns) * left.columns;
    const row = left.items.slice(start, start + left.columns);
    const column = right.items.filter((_, index) => index % right.columns === at % right.columns);
    return operation("add", ...row.map((entry, index) => operation("mul", entry, column[index] as Node)));
  });
  return { kind: "matrix", columns: right.columns, items };
}

/** Applies a scalar operation to a number, or to each entry of a matrix or vector. */
export function scaled(node: Node, scale: (entry: Node) => Node): Node {
  if (node.kind === "matrix") return { ...node, items: node.items.map(scale) };
  const isVector = node.kind === "bracketed" && node.open === "(" && node.close === ")";
  return isVector ? { ...node, items: node.items.map(scale) } : scale(node);
}
