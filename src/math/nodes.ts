// What an answer is read as.

export type Operator =
  | "add"
  | "neg"
  | "mul"
  | "div"
  | "pow"
  | "root"
  | "factorial"
  | "binom"
  | "abs"
  | "floor"
  | "ceil"
  | "max"
  | "min"
  | "gcd"
  | "lcm"
  | "conjugate"
  | "exp"
  | "ln"
  /** With one argument its base is unstated. */
  | "log"
  | Trigonometric
  | "percent"
  | "degrees"
  | "plusminus"
  | "minusplus";

export const TRIGONOMETRIC = [
  ...["sin", "cos", "tan", "cot", "sec", "csc"],
  ...["arcsin", "arccos", "arctan", "arccot", "arcsec", "arccsc"],
  ...["sinh", "cosh", "tanh", "coth"],
] as const;
export type Trigonometric = (typeof TRIGONOMETRIC)[number];

export type Comparator = "=" | "≈" | "≠" | "<" | "≤" | ">" | "≥" | "∈" | "∉";

export type Joint = "," | "and" | "or";

export type Node =
  /** `digits` has no separators, and may have a point and an exponent. */
  | { kind: "number"; digits: string }
  | { kind: "constant"; name: "π" | "e" | "i" | "∞" }
  | { kind: "symbol"; name: string }
  | { kind: "operation"; operator: Operator; items: Node[] }
  /** A function of which only the name is known. */
  | { kind: "call"; name: string; items: Node[] }
  | { kind: "quantity"; unit: string; items: [Node] }
  | { kind: "based"; digits: string; base: number }
  | { kind: "ratio"; items: Node[] }
  | { kind: "relation"; comparators: Comparator[]; items: Node[] }
  /** A tuple or an interval. */
  | { kind: "bracketed"; open: string; close: string; items: Node[] }
  | { kind: "matrix"; columns: number; items: Node[] }
  /** Items with no brackets around them. `joint` is the word that joined any of them, "or" before "and". */
  | { kind: "list"; joint: Joint; items: Node[] }
  | { kind: "set"; items: Node[] }
  /** `{x | condition}`, which holds the condition. */
  | { kind: "such-that"; items: [Node] }
  /** The values of a formula as its parameter ranges over N, Z, Q or R. */
  | { kind: "family"; domain: string; items: [Node] }
  | { kind: "combination"; operator: "∪" | "∩" | "∖"; items: [Node, Node] }
  /** An option's letter, and what follows it if that could be read. */
  | { kind: "choice"; letter: string; items: Node[] }
  | { kind: "words"; text: string };

export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { kind: Kind }>;

export const EMPTY_SET: Node = { kind: "set", items: [] };
const INFINITY: Node = { kind: "constant", name: "∞" };
export const REALS: Node = { kind: "bracketed", open: "(", close: ")", items: [operation("neg", INFINITY), INFINITY] };

export function number(digits: string): Node {
  return { kind: "number", digits };
}

export function operation(operator: Operator, ...items: Node[]): Node {
  return { kind: "operation", operator, items };
}

export function isInteger(node: Node | undefined): boolean {
  return node?.kind === "number" && /^\d+$/.test(node.digits);
}

const NONE: readonly Node[] = [];

export function childrenOf(node: Node): readonly Node[] {
  const { kind } = node;
  const isLeaf = kind === "number" || kind === "symbol" || kind === "constant" || kind === "words" || kind === "based";
  return isLeaf ? NONE : node.items;
}

export function withChildren(node: Node, items: Node[]): Node {
  return "items" in node ? ({ ...node, items } as Node) : node;
}

export function contains(node: Node, holds: (part: Node) => boolean): boolean {
  return holds(node) || childrenOf(node).some((child) => contains(child, holds));
}

/** Replaces the parts for which `replace` gives a node. */
export function rewrite(node: Node, replace: (part: Node) => Node | undefined): Node {
  return (
    replace(node) ??
    withChildren(
      node,
      childrenOf(node).map((child) => rewrite(child, replace)),
    )
  );
}

/** In alphabetical order. */
export function variablesOf(...nodes: Node[]): string[] {
  const names = new Set<string>();
  const visit = (node: Node): void => {
    if (node.kind === "symbol") names.add(node.name);
    else childrenOf(node).forEach(visit);
  };
  nodes.forEach(visit);
  return [...names].sort();
}

export function isConstant(node: Node): boolean {
  return node.kind !== "symbol" && childrenOf(node).every(isConstant);
}

export function renamed(node: Node, from: string, to: string): Node {
  return rewrite(node, (part) =>
    part.kind === "symbol" && part.name === from ? { kind: "symbol", name: to } : undefined,
  );
}

/** Whether it stands for one number, rather than for a collection or a statement. */
export function isScalar({ kind }: Node): boolean {
  return kind === "number" || kind === "constant" || kind === "symbol" || kind === "operation" || kind === "call";
}

/** Whether two numbers or expressions are written alike. */
export function areAlike(a: Node, b: Node): boolean {
  if (a.kind === "number") return b.kind === "number" && a.digits === b.digits;
  if (a.kind === "symbol" || a.kind === "constant") return b.kind === a.kind && a.name === b.name;
  if (
    a.kind === "operation"
      ? b.kind !== "operation" || a.operator !== b.operator
      : a.kind !== "call" || b.kind !== "call" || a.name !== b.name
  ) {
    return false;
  }
  const ours = childrenOf(a);
  const theirs = childrenOf(b);
  return ours.length === theirs.length && ours.every((item, index) => areAlike(item, theirs[index] as Node));
}
