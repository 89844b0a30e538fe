// A quick look in double precision, which tells most wrong answers from right ones. It never accepts anything.
import type { Node } from "../nodes.js";
import type { Point } from "./evaluate.js";
import { toDouble } from "./reals.js";

/** Within this range, rounding errors stay far below `GAP`. */
const RANGE = 1e4;
const GAP = 1e-3;

export function areClearlyDifferent(a: Node, b: Node, point: Point): boolean {
  const [x, y] = [estimate(a, point), estimate(b, point)];
  return Math.abs(x - y) > GAP * Math.max(Math.abs(x), Math.abs(y));
}

/** NaN for whatever is not smooth, real and of moderate size. */
function estimate(node: Node, point: Point): number {
  const value = unchecked(node, point);
  return Math.abs(value) < RANGE && Math.abs(value) > 1 / RANGE ? value : Number.NaN;
}

function unchecked(node: Node, point: Point): number {
  if (node.kind === "number") return Number(node.digits);
  if (node.kind === "constant") return node.name === "π" ? Math.PI : node.name === "e" ? Math.E : Number.NaN;
  const value = node.kind === "symbol" ? point.get(node.name) : undefined;
  if (node.kind !== "operation") return value === undefined ? Number.NaN : toDouble(value);

  const values = node.items.map((item) => estimate(item, point));
  const [x = Number.NaN, y = Number.NaN] = values;
  switch (node.operator) {
    case "add":
      return values.reduce((a, b) => a + b);
    case "mul":
      return values.reduce((a, b) => a * b);
    case "neg":
      return -x;
    case "div":
      return x / y;
    case "pow":
      return Number.isNaN(x) ? x : x ** y;
    case "root":
      return x > 0 ? x ** (1 / y) : Number.NaN;
    case "sin":
    case "cos":
    case "exp":
      return values.length === 1 ? Math[node.operator](x) : Number.NaN;
    default:
      return Number.NaN;
  }
}
