// A quick look in double precision, which tells most wrong answers from right ones. It never accepts anything.
import type { Node, NodeOf, Operator } from "../nodes.js";
import type { Point } from "./evaluate.js";
import { toDouble } from "./reals.js";

/** Within this range, rounding errors stay far below `GAP`. */
const RANGE = 1e4;
const GAP = 1e-3;

export function areClearlyDifferent(a: Node, b: Node, point: Point): boolean {
  return areApart(estimate(a, point), estimate(b, point));
}

/** Whether a / b is clearly not the same at all of the points. */
export function isRatioClearlyVarying(a: Node, b: Node, points: Point[]): boolean {
  const ratios = points.map((point) => estimate(a, point) / estimate(b, point)).filter(Number.isFinite);
  return ratios.some((ratio) => areApart(ratio, ratios[0] as number));
}

function areApart(x: number, y: number): boolean {
  return Math.abs(x - y) > GAP * Math.max(Math.abs(x), Math.abs(y));
}

/** NaN for whatever is not smooth, real and of moderate size. */
function estimate(node: Node, point: Point): number {
  const value = unchecked(node, point);
  return Math.abs(value) < RANGE && Math.abs(value) > 1 / RANGE ? value : Number.NaN;
}

function unchecked(node: Node, point: Point): number {
  switch (node.kind) {
    case "number":
      return Number(node.digits);
    case "constant":
      return node.name === "π" ? Math.PI : node.name === "e" ? Math.E : Number.NaN;
    case "symbol": {
      const value = point.get(node.name);
      return value === undefined ? Number.NaN : toDouble(value);
    }
    case "operation":
      return applied(node, point);
    default:
      return Number.NaN;
  }
}

function applied({ operator, items }: NodeOf<"operation">, point: Point): number {
  if (operator === "add") return items.reduce((sum, item) => sum + estimate(item, point), 0);
  if (operator === "mul") return items.reduce((product, item) => product * estimate(item, point), 1);
  const x = items.length === 1 || items.length === 2 ? estimate(items[0] as Node, point) : Number.NaN;
  if (Number.isNaN(x)) return x;
  return items.length === 1 ? unary(operator, x) : binary(operator, x, estimate(items[1] as Node, point));
}

function unary(operator: Operator, x: number): number {
  switch (operator) {
    case "neg":
      return -x;
    case "abs":
      return Math.abs(x);
    case "sin":
      return Math.sin(x);
    case "cos":
      return Math.cos(x);
    case "exp":
      return Math.exp(x);
    case "ln":
    case "log":
      return Math.log(x);
    default:
      return Number.NaN;
  }
}

function binary(operator: Operator, x: number, y: number): number {
  switch (operator) {
    case "div":
      return x / y;
    case "pow":
      return x ** y;
    case "root":
      return x > 0 ? x ** (1 / y) : Number.NaN;
    default:
      return Number.NaN;
  }
}
