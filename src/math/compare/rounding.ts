// When two unequal numbers are the same answer.

import { isReal } from "../evaluate/complexes.js";
import { areClearlyDifferent } from "../evaluate/estimate.js";
import { decimalValue, evaluate, type Point } from "../evaluate/evaluate.js";
import { pointsFor } from "../evaluate/points.js";
import { magnitude, ONE, toDouble } from "../evaluate/reals.js";
import { contains, isConstant, type Node, number, operation } from "../nodes.js";
import { asksForExactness, roundingAskedFor, statesNumber } from "../prompt.js";
import { show } from "../show.js";
import { isScientific } from "../units.js";
import { type Context, NO_VARIABLES } from "./context.js";

const LEAST_SIGNIFICANT_DIGITS = 6;
/** What a program prints, such as 0.30000000000000004, is right to only this many. */
const DIGITS_OF_A_DOUBLE = 15;
/** As far as rounding to two digits can move a number. One digit is given no more room than that. */
export const MAX_ROUNDING = 0.05;
const APPROXIMATE = /≈|\\sim|\babout\b|approx/;

/** The rule for two unequal numbers: a long decimal is the value that it rounds, unless a tolerance is set. */
export function closeEnough(answer: Node, reference: Node, context: Context): boolean {
  const { tolerance } = context;
  if (tolerance !== undefined) return tolerance > 0 && isWithin(tolerance, answer, reference, context);
  if (!isDecimal(answer) && !isDecimal(reference)) return false;
  // Two written decimals that differ are different, unless one is a program's rendering of the other.
  const isWritten = (node: Node): boolean => /^-?[\d.]+$/.test(show(node));
  const digits = isWritten(answer) && isWritten(reference) ? DIGITS_OF_A_DOUBLE : LEAST_SIGNIFICANT_DIGITS;
  return rounds(answer, reference, digits, context) || rounds(reference, answer, digits, context);
}

/** Whether the reference is evidently rounded, and the answer agrees with it as far as its digits go. */
export function agreesWithRounded(answer: Node, reference: Node, context: Context): boolean {
  const theirs = context.tolerance === undefined ? leadingNumber(reference) : undefined;
  if (theirs === undefined || !mayBeRounded(theirs, answer, reference, context)) return false;
  const { unit } = context;
  const isMeasured =
    APPROXIMATE.test(context.written) || theirs.scale !== undefined || (unit !== undefined && isScientific(unit));
  const ours = leadingNumber(answer)?.digits ?? "";

  const isFiner = roundsTo(answer, reference, theirs.digits, context);
  // A measured value may be given to fewer digits, too.
  const mayBeCoarser = isMeasured && ours.includes(".") && significant(ours).length >= 3;
  if (!isFiner && !(mayBeCoarser && roundsTo(reference, answer, ours, context))) return false;

  const prompt = context.prompt();
  const places = roundingAskedFor(prompt);
  if (places !== undefined) {
    // Rounding may be the very problem that was set, and a reference may have lost its last zero.
    const padded =
      theirs.scale === undefined && theirs.digits.includes(".") ? withPlaces(theirs.digits, places) : theirs.digits;
    return (
      !(ours.includes(".") && statesNumber(prompt, ours)) &&
      (isFiner ? roundsTo(answer, reference, padded, context) : places === 0)
    );
  }
  // Halves, quarters and eighths are most likely exact, and so is 0.42 where a fraction is offered for it.
  const leastDigits = contains(answer, isDecimal) ? 2 : 3;
  const isEvident = !Number.isInteger(8 * Number(theirs.digits)) && significant(theirs.digits).length >= leastDigits;
  return (isMeasured || isEvident) && !asksForExactness(prompt);
}

function withPlaces(digits: string, places: number): string {
  return digits.padEnd(digits.indexOf(".") + 1 + places, "0");
}

/** Integers are exact. So is 1.2 × 10^18, unless it has a unit or the answer too is written with a scale. */
function mayBeRounded({ digits, scale }: Leading, answer: Node, reference: Node, context: Context): boolean {
  const hasPoint = digits.includes(".");
  if (APPROXIMATE.test(context.written)) return true;
  if (scale === undefined || (scale === "word" && !hasPoint)) return hasPoint;
  return (
    context.unit !== undefined ||
    (hasPoint && leadingNumber(answer)?.scale !== undefined) ||
    !isWhole(reference, context)
  );
}

/** The number that a product opens with, such as the 1.3 of 1.3 × 10^3, 1.3 million or 1.3 Q. */
interface Leading {
  digits: string;
  scale: "power" | "word" | undefined;
}

function leadingNumber(node: Node): Leading | undefined {
  if (node.kind === "number") return { digits: node.digits, scale: node.digits.includes("e") ? "power" : undefined };
  if (node.kind !== "operation" || !/^(?:neg|mul|div|percent|degrees)$/.test(node.operator)) return undefined;
  const [first, second] = node.items;
  const leading = leadingNumber(first as Node);
  if (leading === undefined || leading.scale !== undefined || second === undefined) return leading;
  if (node.operator === "div") return leading.digits.includes(".") ? leading : undefined;
  if (second.kind === "number") return second.digits.startsWith("1e") ? { ...leading, scale: "word" } : leading;
  const base = second.kind === "operation" && second.operator === "pow" ? second.items[0] : undefined;
  return base?.kind === "number" && base.digits === "10" && isConstant(second)
    ? { ...leading, scale: "power" }
    : leading;
}

function isWhole(node: Node, context: Context): boolean {
  return context.attempt((math) => math.integer(evaluate(node, NO_VARIABLES, math))) !== undefined;
}

/** Whether `value` gives `rounded` when it is rounded to the `digits` that `rounded` opens with. */
function roundsTo(value: Node, rounded: Node, digits: string, context: Context): boolean {
  if (isConstant(value) !== isConstant(rounded)) return false;
  const unrounded = operation("mul", number(digits), operation("div", value, rounded));
  const points = isConstant(value) ? [NO_VARIABLES] : pointsFor(value, rounded);
  // As a share of the number, a unit in its last place is at most this. The estimate itself is good to 1e-7.
  const lastPlace = Math.max(10 ** (1 - significant(digits).length), 1e-4);
  return points.every(
    (point) =>
      !areClearlyDifferent(value, rounded, point, lastPlace) &&
      isInLastPlace(unrounded, digits, 0, context, point) &&
      isWithin(MAX_ROUNDING, unrounded, number(digits), context, point),
  );
}

function isWithin(share: number, value: Node, expected: Node, context: Context, point = NO_VARIABLES): boolean {
  const error = context.attempt((math) => {
    const quotient = math.divide(evaluate(value, point, math), evaluate(expected, point, math));
    return isReal(quotient) ? toDouble(magnitude(math.reals.subtract(quotient.re, ONE))) : undefined;
  });
  return error !== undefined && error <= share * (1 + 1e-9);
}

/** Whether `value` rounds to `digits`, leaving out their last `spare` places. Halves round up. */
function isInLastPlace(value: Node, digits: string, spare: number, context: Context, point: Point): boolean {
  const [mantissa = "", exponent = "0"] = digits.split("e");
  const places = mantissa.split(".")[1]?.length ?? 0;
  const within = context.attempt((math) => {
    const { reals } = math;
    const exact = evaluate(value, point, math);
    const half = decimalValue(`5e${BigInt(exponent) - BigInt(places - spare + 1)}`, reals);
    const error = reals.subtract(exact.re, decimalValue(digits, reals));
    return isReal(exact) && reals.subtract(error, half).n < 0n && reals.add(error, half).n >= 0n;
  });
  return within === true;
}

function significant(digits: string): string {
  return digits.replace(/e.*|\./g, "").replace(/^0+/, "");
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
  const digits = show(unsigned(decimal));
  const { length } = significant(digits);
  if (significant(digits).search(/[1-9]0*$/) + 1 < leastDigits) return false;
  const noise = length <= 17 && /\.\d{11}/.test(digits) ? Math.max(0, length - DIGITS_OF_A_DOUBLE) : 0;
  const value = unsigned(decimal) === decimal ? exact : operation("neg", exact);
  return isInLastPlace(value, digits, noise, context, NO_VARIABLES);
}
