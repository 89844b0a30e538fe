// The points at which expressions are probed. They are fixed, so a verdict is the same every time.
import { childrenOf, contains, isConstant, type Node, type NodeOf } from "../nodes.js";
import type { Point } from "./evaluate.js";
import { type Real, ratio } from "./reals.js";

/** Functions that are made of pieces, so that agreeing on one stretch says nothing about the next. */
const PIECEWISE = /^(?:abs|root|max|min|floor|ceil|ln|log|arc.*|conjugate)$/;
const OF_INTEGERS = /^(?:factorial|binom|gcd|lcm)$/;

/** Sizes in 101sts. Each variable takes a different one, and their order changes from point to point. */
const SMALL = [37, 61, 17, 83, 47, 29, 71];
const MEDIUM = [263, 139, 353, 191, 311, 227, 419];
/** Small numbers cover every residue, and the rest lie around squares and powers of two. */
const INTEGERS = [7, 4, 9, 12, 5, 8, 2, 11, 3, 6, 10, 1, 13, 16, 15, 17, 25, 32, 60];

interface Survey {
  names: string[];
  piecewise: boolean;
  /** Whether it rounds up or down. */
  stepped: boolean;
  ofIntegers: boolean;
  /** The numbers written in it. */
  numbers: number[];
}

/** The value that a point gives to each variable, by its place in alphabetical order. */
type Placing = (variable: number) => Real;

export function pointsFor(answer: Node, reference: Node): Point[] {
  const found = survey([answer, reference]);
  const { names, stepped, ofIntegers } = found;
  const atIntegers = ofIntegers || stepped;
  // n and k are counts, but x is any number.
  const atFractions = !ofIntegers && (!stepped || names.some((name) => /^[xyt]/.test(name)));
  const placings = (atIntegers ? integerPlacings(found) : []).concat(atFractions ? fractionPlacings(found) : []);
  return placings.map((placing) => names.reduce((point, name, index) => point.set(name, placing(index)), new Map()));
}

/** |x - 20| bends at 20, and ⌊n/100⌋ steps at 100, so some points lie at and beyond the numbers that are written. */
function largestOf(numbers: number[]): bigint {
  return BigInt(Math.ceil(numbers.reduce((largest, next) => Math.max(largest, next), 4)));
}

function integerPlacings({ numbers }: Survey): Placing[] {
  const from =
    (first: bigint): Placing =>
    (variable) =>
      ratio(first + BigInt(variable));
  const usual = INTEGERS.map(
    (_, turn): Placing =>
      (variable) =>
        ratio(BigInt(INTEGERS[(turn * (variable + 1) + 5 * variable) % INTEGERS.length] as number)),
  );
  const written = [...new Set(numbers)].filter((value) => value > 12 && Number.isInteger(value)).sort((a, b) => b - a);
  const around = written.slice(0, 2).flatMap((value) => [-1n, 0n, 1n].map((offset) => from(BigInt(value) + offset)));
  return usual.concat(around, from(2n * largestOf(numbers) + 3n));
}

function fractionPlacings({ names, piecewise, numbers }: Survey): Placing[] {
  const placings: Placing[] = [];
  for (let turn = 0; turn < (piecewise ? Math.min(2 * names.length + 1, 7) : 3); turn++) {
    placings.push((variable) => sized(turn % 2 ? SMALL : MEDIUM, turn, variable, signOf(turn, variable)));
  }
  if (!piecewise) return placings;
  const largest = largestOf(numbers);
  const scales = names.length > 1 ? [largest, -largest, largest] : [largest, -largest];
  const far = scales.map(
    (scale, turn): Placing =>
      (variable) =>
        sized(MEDIUM, turn, variable, scale),
  );
  return placings.concat(far, (variable) => sized(SMALL, 0, variable, 1n));
}

/** All positive twice, then all negative, then mixtures of signs. */
function signOf(turn: number, variable: number): bigint {
  return turn === 2 || (turn > 2 && ((variable >> ((turn - 3) >> 1)) + turn) % 2 === 1) ? -1n : 1n;
}

function sized(sizes: number[], turn: number, variable: number, scale: bigint): Real {
  const size =
    (sizes[(variable + 3 * turn) % sizes.length] as number) + Math.floor(variable / sizes.length) * (turn + 2);
  return ratio(BigInt(size) * scale, 101n);
}

function survey(nodes: Node[]): Survey {
  const names = new Set<string>();
  const found: Survey = { names: [], piecewise: false, stepped: false, ofIntegers: false, numbers: [] };
  /** Tells whether the node has a variable. */
  const visit = (node: Node): boolean => {
    if (node.kind === "symbol") names.add(node.name);
    if (node.kind === "number") found.numbers.push(Math.min(Number(node.digits), 1e15));
    const varies = childrenOf(node).reduce((before, child) => visit(child) || before, node.kind === "symbol");
    if (varies && node.kind === "operation") {
      found.piecewise ||= PIECEWISE.test(node.operator) || isFractionalPower(node);
      found.stepped ||= node.operator === "floor" || node.operator === "ceil";
      found.ofIntegers ||= OF_INTEGERS.test(node.operator) || isAlternating(node);
    }
    return varies;
  };
  nodes.forEach(visit);
  found.names = [...names].sort();
  return found;
}

function isFractionalPower({ operator, items }: NodeOf<"operation">): boolean {
  const exponent = items[1];
  const isFraction = (part: Node): boolean =>
    (part.kind === "operation" && part.operator === "div") || (part.kind === "number" && part.digits.includes("."));
  return operator === "pow" && exponent !== undefined && isConstant(exponent) && contains(exponent, isFraction);
}

/** Such as (-1)^n. */
function isAlternating({ operator, items }: NodeOf<"operation">): boolean {
  const base = items[0];
  return operator === "pow" && base?.kind === "operation" && base.operator === "neg" && isConstant(base);
}
