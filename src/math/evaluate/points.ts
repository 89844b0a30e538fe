// The points at which expressions are probed. They are fixed, so a verdict is the same every time.
import { contains, isConstant, type Node, type Operator, variablesOf } from "../nodes.js";
import type { Point } from "./evaluate.js";
import { type Real, ratio } from "./reals.js";

/** Functions that are made of pieces, so that agreeing on one stretch says nothing about the next. */
const PIECEWISE = /^(?:abs|root|max|min|floor|ceil|ln|log|arc.*|conjugate)$/;
const OF_INTEGERS: ReadonlySet<Operator> = new Set(["factorial", "binom", "gcd", "lcm"]);

/** Sizes in 101sts. Each variable takes a different one, and their order changes from point to point. */
const SMALL = [37, 61, 17, 83, 47, 29, 71];
const MEDIUM = [263, 139, 353, 191, 311, 227, 419];
/** Small numbers cover every residue, and the rest lie around squares and powers of two. */
const INTEGERS = [7, 4, 9, 12, 5, 8, 2, 11, 3, 6, 10, 1, 13, 16, 15, 14, 17, 24, 25, 31, 32, 60, 63];

export function pointsFor(...nodes: Node[]): Point[] {
  const names = variablesOf(...nodes);
  const has = (holds: (part: Node) => boolean): boolean => nodes.some((node) => contains(node, holds));
  const varies = (test: (operator: Operator, items: Node[]) => boolean): boolean =>
    has((part) => part.kind === "operation" && test(part.operator, part.items) && !isConstant(part));
  const points = (count: number, value: (point: number, variable: number) => Real): Point[] =>
    Array.from({ length: count }, (_, point) => new Map(names.map((name, variable) => [name, value(point, variable)])));

  const stepped =
    varies((operator) => operator === "floor" || operator === "ceil") && !names.some((name) => /^[xyt]/.test(name));
  if (stepped || varies((operator, [base]) => OF_INTEGERS.has(operator) || (operator === "pow" && isNegative(base)))) {
    return points(INTEGERS.length, (point, variable) =>
      ratio(BigInt(INTEGERS[(point * (variable + 1) + 5 * variable) % INTEGERS.length] as number)),
    );
  }

  const sized = (sizes: number[], point: number, variable: number): bigint =>
    BigInt(
      (sizes[(variable + 3 * point) % sizes.length] as number) + Math.floor(variable / sizes.length) * (point + 2),
    );
  const usual = (point: number, variable: number): Real => {
    // All positive twice, then all negative, then each mixture of signs.
    const negative = point === 2 || (point > 2 && ((variable >> ((point - 3) >> 1)) + point) % 2 === 1);
    return ratio(sized(point % 2 === 0 ? MEDIUM : SMALL, point, variable) * (negative ? -1n : 1n), 101n);
  };
  const isFractional = (operator: Operator, [, exponent]: Node[]): boolean =>
    operator === "pow" &&
    exponent !== undefined &&
    contains(
      exponent,
      (part) =>
        ("operator" in part && part.operator === "div") || (part.kind === "number" && part.digits.includes(".")),
    );
  if (!varies((operator, items) => PIECEWISE.test(operator) || isFractional(operator, items))) return points(3, usual);

  // |x - 20| bends at 20, so some points lie beyond every number that is written.
  let largest = 4;
  has((part) => {
    if (part.kind === "number") largest = Math.max(largest, Math.min(Number(part.digits), 1e15));
    return false;
  });
  const far = (point: number, variable: number): Real =>
    ratio(sized(MEDIUM, point, variable) * BigInt(Math.ceil(largest)) * (point === 1 ? -1n : 1n), 101n);
  const small = (point: number, variable: number): Real => ratio(sized(SMALL, point, variable), 101n);
  return [...points(names.length > 2 ? 7 : 5, usual), ...points(3, far), ...points(1, small)];
}

function isNegative(node: Node | undefined): boolean {
  return node?.kind === "operation" && node.operator === "neg" && isConstant(node);
}
