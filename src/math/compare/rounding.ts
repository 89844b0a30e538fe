import { decimalValue } from "../evaluate/evaluate.js";
import { magnitude, toDouble } from "../evaluate/reals.js";
import type { Node } from "../nodes.js";
import { show } from "../show.js";
import { type Context, realValue } from "./context.js";

const LEAST_SIGNIFICANT_DIGITS = 6;
/** What a program prints, such as 0.30000000000000004, is right to only this many. */
const DIGITS_OF_A_DOUBLE = 15;

/** The rule for two unequal numbers: a long decimal is the value that it rounds, unless a tolerance is set. */
export function closeEnough(answer: Node, reference: Node, context: Context): boolean {
  const { tolerance } = context;
  if (tolerance === 0) return false;
  if (tolerance === undefined) {
    if (!isDecimal(answer) && !isDecimal(reference)) return false;
    // Two written decimals that differ are different, unless one is a program's rendering of the other.
    const isWritten = (node: Node): boolean => /^-?[\d.]+$/.test(show(node));
    const digits = isWritten(answer) && isWritten(reference) ? DIGITS_OF_A_DOUBLE : LEAST_SIGNIFICANT_DIGITS;
    return rounds(answer, reference, digits, context) || rounds(reference, answer, digits, context);
  }
  const error = context.attempt((math) => {
    const expected = realValue(reference, math);
    return toDouble(magnitude(math.reals.divide(math.reals.subtract(realValue(answer, math), expected), expected)));
  });
  return error !== undefined && error <= tolerance * (1 + 1e-9);
}

function unsigned(node: Node): Node {
  return node.kind === "operation" && node.operator === "neg" ? (node.items[0] as Node) : node;
}

function isDecimal(node: Node): boolean {
  const written = unsigned(node);
  return written.kind === "number" && written.digits.includes(".");
}

/** Whether `decimal` is a written decimal of enough digits, and is `exact` correctly rounded. */
export function rounds(decimal: Node, exact: Node, leastDigits: number, context: Context): boolean {
  if (!isDecimal(decimal)) return false;
  const [mantissa = "", exponent = "0"] = show(unsigned(decimal)).split("e");
  const significant = mantissa.replace(".", "").replace(/^0+/, "");
  if (significant.search(/[1-9]0*$/) + 1 < leastDigits) return false;
  const places = mantissa.length - mantissa.indexOf(".") - 1;
  const noise = significant.length <= 17 && places > 10 ? Math.max(0, significant.length - DIGITS_OF_A_DOUBLE) : 0;
  const halfUnit = `5e${BigInt(exponent) - BigInt(places - noise + 1)}`;
  const within = context.attempt((math) => {
    const error = magnitude(math.reals.subtract(realValue(decimal, math), realValue(exact, math)));
    return math.reals.subtract(error, decimalValue(halfUnit, math.reals)).n <= 0n;
  });
  return within === true;
}
