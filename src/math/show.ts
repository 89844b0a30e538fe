import { childrenOf, type Node, type Operator } from "./nodes.js";

const INFIX: Partial<Record<Operator, string>> = { add: " + ", mul: " * ", div: " / ", pow: "^" };
const PREFIX: Partial<Record<Operator, string>> = { neg: "-", plusminus: "±", minusplus: "∓" };
const POSTFIX: Partial<Record<Operator, string>> = { factorial: "!", percent: "%", degrees: "°" };

/** Writes a node without ambiguity: nodes that are shown alike are alike. */
export function show(node: Node): string {
  const items = childrenOf(node).map(show);
  switch (node.kind) {
    case "number":
      return node.digits;
    case "constant":
    case "symbol":
      return node.name;
    case "operation":
      return showOperation(node.operator, node.items, items);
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
      return items.join(node.or ? " or " : ", ");
    case "set":
      return `{${items.join(", ")}}`;
    case "such-that":
      return `{where ${items[0]}}`;
    case "combination":
      return `(${items.join(` ${node.operator} `)})`;
    case "choice":
      return `option ${node.letter}${items.length > 0 ? `: ${items[0]}` : ""}`;
    case "words":
      return JSON.stringify(node.text);
  }
}

function showOperation(operator: Operator, nodes: Node[], items: string[]): string {
  const isOperator = (name: Operator): boolean => name in INFIX || name in PREFIX || name in POSTFIX;
  if (!isOperator(operator)) return `${operator}(${items.join(", ")})`;
  const operands = nodes.map((node, index) => {
    const bare = node.kind !== "operation" || !isOperator(node.operator);
    return bare ? items[index] : `(${items[index]})`;
  });
  return `${PREFIX[operator] ?? ""}${operands.join(INFIX[operator])}${POSTFIX[operator] ?? ""}`;
}
