import { childrenOf, type Node, type NodeOf, type Operator } from "./nodes.js";

const NOTATIONS = new Map<Operator, { before: string; between: string; after: string }>([
  ["add", { before: "", between: " + ", after: "" }],
  ["mul", { before: "", between: " * ", after: "" }],
  ["div", { before: "", between: " / ", after: "" }],
  ["pow", { before: "", between: "^", after: "" }],
  ["neg", { before: "-", between: "", after: "" }],
  ["plusminus", { before: "±", between: "", after: "" }],
  ["minusplus", { before: "∓", between: "", after: "" }],
  ["factorial", { before: "", between: ",", after: "!" }],
  ["percent", { before: "", between: "", after: "%" }],
  ["degrees", { before: "", between: "", after: "°" }],
]);

/** Writes a node without ambiguity: nodes that are shown alike are alike. */
export function show(node: Node): string {
  if (node.kind === "number") return node.digits;
  if (node.kind === "constant" || node.kind === "symbol") return node.name;
  return node.kind === "operation" ? showOperation(node) : showStructure(node);
}

function showStructure(node: Exclude<Node, NodeOf<"number" | "constant" | "symbol" | "operation">>): string {
  const items = childrenOf(node).map(show);
  switch (node.kind) {
    case "call":
      return `${node.name}(${items.join(", ")})`;
    case "quantity":
      return `${items[0]} [${node.unit}]`;
    case "based":
      return `${node.digits} in base ${node.base}`;
    case "ratio":
      return items.join(":");
    case "relation":
      return items.map((item, index) => (index === 0 ? item : ` ${node.comparators[index - 1]} ${item}`)).join("");
    case "bracketed":
      return `${node.open}${items.join(", ")}${node.close}`;
    case "matrix":
      return `matrix[${items.map((item, index) => (index === 0 ? "" : index % node.columns ? ", " : "; ") + item).join("")}]`;
    case "list":
      return items.join(node.joint === "," ? ", " : ` ${node.joint} `);
    case "set":
      return `{${items.join(", ")}}`;
    case "such-that":
      return `{where ${items[0]}}`;
    case "family":
      return `{${items[0]} over ${node.domain}}`;
    case "combination":
      return `(${items.join(` ${node.operator} `)})`;
    case "choice":
      return `option ${node.letter}${items.length > 0 ? `: ${items[0]}` : ""}`;
    case "words":
      return JSON.stringify(node.text);
  }
}

function showOperation({ operator, items }: NodeOf<"operation">): string {
  const notation = NOTATIONS.get(operator);
  if (notation === undefined) return `${operator}(${items.map(show).join(", ")})`;
  return notation.before + items.map(showOperand).join(notation.between) + notation.after;
}

function showOperand(node: Node): string {
  return node.kind === "operation" && NOTATIONS.has(node.operator) ? `(${show(node)})` : show(node);
}
