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
  /** The numbers written in it, largest first. */
  numbers: number[];
}

/** Lazily, since the first point settles most comparisons. */
export function* pointsFor(...nodes: Node[]): Generator<Point> {
  const { names, piecewise, stepped, ofIntegers, numbers } = survey(nodes);
  const point = (value: (variable: number) => Real): Point => new Map(names.map((name, index) => [name, value(index)]));
  // |x - 20| bends at 20, and ⌊n/100⌋ steps at 100, so some points lie at and beyond the numbers that are written.
  const largest = BigInt(Math.ceil(Math.max(numbers[0] ?? 0, 4)));

  if (ofIntegers || stepped) {
    for (const [turn] of INTEGERS.entries()) {
      yield point((variable) =>
        ratio(BigInt(INTEGERS[(turn * (variable + 1) + 5 * variable) % INTEGERS.length] as number)),
      );
    }
    for (const number of numbers.filter((value) => value > 12 && Number.isInteger(value)).slice(0, 2)) {
      for (const offset of [-1n, 0n, 1n]) yield point((variable) => ratio(BigInt(number) + offset + BigInt(variable)));
    }
    yield point((variable) => ratio(2n * largest + 3n + BigInt(variable)));
    // n and k are counts, but x is any number.
    if (ofIntegers || !names.some((name) => /^[xyt]/.test(name))) return;
  }

  const sized = (sizes: number[], turn: number, variable: number): bigint =>
    BigInt((sizes[(variable + 3 * turn) % sizes.length] as number) + Math.floor(variable / sizes.length) * (turn + 2));
  for (let turn = 0; turn < (piecewise ? Math.min(2 * names.length + 1, 7) : 3); turn++) {
    // All positive twice, then all negative, then mixtures of signs.
    const isNegative = (variable: number) =>
      turn === 2 || (turn > 2 && ((variable >> ((turn - 3) >> 1)) + turn) % 2 === 1);
    yield point((variable) =>
      ratio(sized(turn % 2 ? SMALL : MEDIUM, turn, variable) * (isNegative(variable) ? -1n : 1n), 101n),
    );
  }
  if (!piecewise) return;
  for (const [turn, sign] of (names.length > 1 ? [1n, -1n, 1n] : [1n, -1n]).entries())
    yield point((variable) => ratio(sized(MEDIUM, turn, variable) * largest * sign, 101n));
  yield point((variable) => ratio(sized(SMALL, 0, variable), 101n));
}

function survey(nodes: Node[]): Survey {
  const names = new Set<string>();
  const found: Survey = { names: [], piecewise: false, stepped: false, ofIntegers: false, numbers: [] };
  /** Tells whether the node has a variable. */
  const visit = (node: Node): boolean => {
    if (node.kind === "symbol") names.add(node.name);
    if (node.kind === "number") found.numbers.push(Math.min(Number(node.digits), 1e15));
    let varies = node.kind === "symbol";
    for (const child of childrenOf(node)) varies = visit(child) || varies;
    if (varies && node.kind === "operation") {
      found.piecewise ||= PIECEWISE.test(node.operator) || isFractionalPower(node);
      found.stepped ||= node.operator === "floor" || node.operator === "ceil";
      found.ofIntegers ||= OF_INTEGERS.test(node.operator) || isAlternating(node);
    }
    return varies;
  };
  for (const node of nodes) visit(node);
  found.names = [...names].sort();
  found.numbers = [...new Set(found.numbers)].sort((a, b) => b - a);
  return found;
}

function isFractionalPower({ operator, items: [, exponent] }: NodeOf<"operation">): boolean {
  const isFraction = (part: Node): boolean =>
    (part.kind === "operation" && part.operator === "div") || (part.kind === "number" && part.digits.includes("."));
  return operator === "pow" && exponent !== undefined && isConstant(exponent) && contains(exponent, isFraction);
}

/** Such as (-1)^n. */
function isAlternating({ operator, items: [base] }: NodeOf<"operation">): boolean {
  return operator === "pow" && base?.kind === "operation" && base.operator === "neg" && isConstant(base);
}
