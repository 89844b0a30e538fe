// A quick look in double precision, which tells most wrong answers from right ones. It never accepts anything.
import type { Node, NodeOf, Operator } from "../nodes.js";
import type { Point } from "./evaluate.js";
import { toDouble } from "./reals.js";

/** A double, and a bound on its error as a share of it. */
interface Estimate {
  value: number;
  error: number;
}

/** For whatever is not smooth and real, or has lost too many digits. NaN spreads through all that is made from it. */
const UNKNOWN: Estimate = { value: Number.NaN, error: Number.NaN };
/** What one step may add to the error. */
const ROUNDING = 1e-15;
const MAX_ERROR = 1e-7;
/** Far above both `MAX_ERROR` and what a decimal may be rounded by. */
const GAP = 1e-4;
/** Keeps clear of overflow and underflow, even in a ratio. */
const RANGE = 1e150;

export function areClearlyDifferent(a: Node, b: Node, point: Point, gap = GAP): boolean {
  return areApart(estimate(a, point).value, estimate(b, point).value, gap);
}

/** Whether a / b is clearly not the same at all of the points. */
export function isRatioClearlyVarying(a: Node, b: Node, points: Point[]): boolean {
  const ratios = points.map((point) => estimate(a, point).value / estimate(b, point).value).filter(Number.isFinite);
  return ratios.some((ratio) => areApart(ratio, ratios[0] as number));
}

function areApart(x: number, y: number, gap = GAP): boolean {
  return Math.abs(x - y) > gap * Math.max(Math.abs(x), Math.abs(y));
}

function checked(value: number, error: number): Estimate {
  const size = Math.abs(value);
  return size < RANGE && size > 1 / RANGE && error < MAX_ERROR ? { value, error: error + ROUNDING } : UNKNOWN;
}

function estimate(node: Node, point: Point): Estimate {
  switch (node.kind) {
    case "number":
      return checked(Number(node.digits), 0);
    case "constant":
      return node.name === "π" ? checked(Math.PI, 0) : node.name === "e" ? checked(Math.E, 0) : UNKNOWN;
    case "symbol": {
      const value = point.get(node.name);
      return value === undefined ? UNKNOWN : checked(toDouble(value), 0);
    }
    case "operation":
      return applied(node, point);
    default:
      return UNKNOWN;
  }
}

function applied({ operator, items }: NodeOf<"operation">, point: Point): Estimate {
  const chains = operator === "add" || operator === "mul";
  if (items.length === 0 || (items.length > 2 && !chains)) return UNKNOWN;
  let result = estimate(items[0] as Node, point);
  if (items.length === 1 && !chains) return unary(operator, result);
  for (let index = 1; index < items.length && result !== UNKNOWN; index++) {
    result = binary(operator, result, estimate(items[index] as Node, point));
  }
  return result;
}

function unary(operator: Operator, { value, error }: Estimate): Estimate {
  switch (operator) {
    case "neg":
      return checked(-value, error);
    case "abs":
      return checked(Math.abs(value), error);
    case "sin":
    case "cos": {
      const result = operator === "sin" ? Math.sin(value) : Math.cos(value);
      return checked(result, error * Math.abs(value / result));
    }
    case "percent":
      return checked(value / 100, error);
    case "degrees":
      return checked((value * Math.PI) / 180, error);
    case "exp":
      return checked(Math.exp(value), error * Math.abs(value));
    case "ln":
    case "log":
      return checked(Math.log(value), error / Math.abs(Math.log(value)));
    default:
      return UNKNOWN;
  }
}

function binary(operator: Operator, x: Estimate, y: Estimate): Estimate {
  switch (operator) {
    case "add": {
      const sum = x.value + y.value;
      return checked(sum, (x.error * Math.abs(x.value) + y.error * Math.abs(y.value)) / Math.abs(sum));
    }
    case "mul":
      return checked(x.value * y.value, x.error + y.error);
    case "div":
      return checked(x.value / y.value, x.error + y.error);
    case "pow":
      return power(x, y);
    case "log":
      return binary("div", unary("ln", x), unary("ln", y));
    case "root":
      return x.value > 0 ? power(x, checked(1 / y.value, y.error)) : UNKNOWN;
    default:
      return UNKNOWN;
  }
}

function power(base: Estimate, exponent: Estimate): Estimate {
  const fromExponent = exponent.error * Math.abs(Math.log(Math.abs(base.value)));
  return checked(base.value ** exponent.value, Math.abs(exponent.value) * (base.error + fromExponent));
}
