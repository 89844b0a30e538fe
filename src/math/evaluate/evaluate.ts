import { type Budget, MAX_PRECISION_BITS, TOO_LARGE, UNDEFINED } from "../limits.js";
import type { Node, NodeOf, Operator } from "../nodes.js";
import { type Complex, Complexes, I, isReal, opposite, real, whole } from "./complexes.js";
import { FIRST_PRECISION, IMPRECISE, negated, ONE, type Real, Reals, ratio } from "./reals.js";
import { trigonometric } from "./trigonometry.js";

/** A value for each variable. */
export type Point = ReadonlyMap<string, Real>;

/** Runs a computation, again with more precision for as long as its numbers call for that. */
export function compute<Result>(budget: Budget, run: (math: Complexes) => Result): Result {
  for (let precision = FIRST_PRECISION; ; ) {
    const reals = new Reals(precision, budget);
    try {
      return run(new Complexes(reals));
    } catch (error) {
      if (error !== IMPRECISE) throw error;
      if (reals.needed > MAX_PRECISION_BITS) throw TOO_LARGE;
      precision = Math.min(Math.ceil(Math.max(reals.needed + 64, 1.5 * precision)), MAX_PRECISION_BITS);
    }
  }
}

/** Throws `UNDEFINED` for what is not a number. A `log` without a base is natural. */
export function evaluate(node: Node, point: Point, math: Complexes): Complex {
  switch (node.kind) {
    case "number":
      return real(decimalValue(node.digits, math.reals));
    case "symbol":
      return real(defined(point.get(node.name)));
    case "constant":
      if (node.name === "∞") throw UNDEFINED;
      return node.name === "i" ? I : real(node.name === "π" ? math.reals.pi() : math.reals.exp(ONE));
    case "call":
      return arbitraryFunction(node, point, math);
    case "operation": {
      const base = node.items[0];
      const isExp = node.operator === "pow" && base?.kind === "constant" && base.name === "e";
      if (isExp) return math.exp(evaluate(defined(node.items[1]), point, math));
      return apply(
        node.operator,
        node.items.map((item) => evaluate(item, point, math)),
        math,
      );
    }
    default:
      throw UNDEFINED;
  }
}

export function decimalValue(digits: string, reals: Reals): Real {
  return /^\d{1,15}$/.test(digits) ? ratio(BigInt(Number(digits))) : scaledValue(digits, reals);
}

function scaledValue(digits: string, reals: Reals): Real {
  const [mantissa = "", exponent = "0"] = digits.split("e");
  const [before = "", after = ""] = mantissa.split(".");
  const value = ratio(BigInt(before + after));
  const shift = BigInt(exponent) - BigInt(after.length);
  if (shift === 0n) return value;
  const scale = reals.power(ratio(10n), shift < 0n ? -shift : shift);
  return shift < 0n ? reals.divide(value, scale) : reals.multiply(value, scale);
}

const BINARY: ReadonlySet<Operator> = new Set(["div", "pow", "root", "binom", "log"]);

function apply(operator: Operator, values: Complex[], math: Complexes): Complex {
  const { reals } = math;
  const x = defined(values[0]);
  const second = (): Complex => defined(values[1]);
  switch (operator) {
    case "add":
      return values.reduce((a, b) => math.add(a, b));
    case "mul":
      return values.reduce((a, b) => math.multiply(a, b));
    case "max":
    case "min":
      return values.reduce((a, b) => (realPart(math.subtract(a, b)).n > 0n === (operator === "max") ? a : b));
    case "gcd":
    case "lcm": {
      const integers = values.map((value) => defined(math.integer(value)));
      const lcm = (a: bigint, b: bigint): bigint => reals.multiply(ratio(a / (reals.gcd(a, b) || 1n)), ratio(b)).n;
      return whole(integers.reduce((a, b) => (operator === "gcd" ? reals.gcd(a, b) : lcm(a, b))));
    }
  }
  if (values.length > (BINARY.has(operator) ? 2 : 1)) throw UNDEFINED;
  switch (operator) {
    case "neg":
      return opposite(x);
    case "div":
      return math.divide(x, second());
    case "pow":
      return math.power(x, second());
    case "root":
      return math.power(x, math.divide(real(ONE), second()));
    case "factorial":
      return real(reals.product(1n, natural(x, math)));
    case "binom":
      return binomial(x, natural(second(), math), math);
    case "abs":
      return real(math.abs(x));
    case "floor":
      return whole(reals.floor(realPart(x)));
    case "ceil":
      return whole(-reals.floor(negated(realPart(x))));
    case "conjugate":
      return { re: x.re, im: negated(x.im) };
    case "exp":
      return math.exp(x);
    case "ln":
    case "log":
      return values.length === 1 ? math.ln(x) : math.divide(math.ln(x), math.ln(second()));
    case "percent":
      return math.divide(x, whole(100n));
    case "degrees":
      return math.divide(math.multiply(x, real(reals.pi())), whole(180n));
    case "plusminus":
    case "minusplus":
      throw UNDEFINED;
    default:
      return trigonometric(operator, x, math);
  }
}

function binomial(top: Complex, bottom: bigint, math: Complexes): Complex {
  const { reals } = math;
  const n = math.integer(top);
  if (n !== undefined && n >= 0n) {
    if (bottom > n) return whole(0n);
    const k = 2n * bottom > n ? n - bottom : bottom;
    return whole(reals.product(n - k + 1n, n).n / reals.product(1n, k).n);
  }
  let result = real(reals.divide(ONE, reals.product(1n, bottom)));
  for (let k = 0n; k < bottom; k++) result = math.multiply(result, math.subtract(top, whole(k)));
  return result;
}

/** Stands in for an unknown function with one that has no symmetry, and differs for each name. */
function arbitraryFunction({ name, items }: NodeOf<"call">, point: Point, math: Complexes): Complex {
  const seed = [...name].reduce((hash, char) => (hash * 31 + char.charCodeAt(0)) % 9973, 7);
  let result = real(ratio(BigInt(seed + 1), 1009n));
  for (const item of items) {
    const shifted = math.add(evaluate(item, point, math), result);
    result = math.divide(
      math.add(math.power(shifted, whole(3n)), result),
      math.add(math.multiply(shifted, shifted), whole(7n)),
    );
  }
  return result;
}

function natural(value: Complex, math: Complexes): bigint {
  const integer = defined(math.integer(value));
  if (integer < 0n) throw UNDEFINED;
  return integer;
}

function realPart(value: Complex): Real {
  if (!isReal(value)) throw UNDEFINED;
  return value.re;
}

function defined<Value>(value: Value | undefined): Value {
  if (value === undefined) throw UNDEFINED;
  return value;
}
