// Equations and inequalities, which equal their rearrangements.
import { type Complex, type Complexes, isReal, isZero } from "../evaluate/complexes.js";
import { isRatioClearlyVarying } from "../evaluate/estimate.js";
import { evaluate, type Point } from "../evaluate/evaluate.js";
import { pointsFor } from "../evaluate/points.js";
import { ratio } from "../evaluate/reals.js";
import {
  type Comparator,
  contains,
  isConstant,
  isScalar,
  type Node,
  type NodeOf,
  operation,
  renamed,
  variablesOf,
} from "../nodes.js";
import { show } from "../show.js";
import type { Context } from "./context.js";
import { argumentOf, isEquation, isName, labelled } from "./labels.js";

type Relation = NodeOf<"relation">;

export const MIRRORED: Partial<Record<Comparator, Comparator>> = {
  "<": ">",
  "≤": "≥",
  ">": "<",
  "≥": "≤",
  "=": "=",
  "≠": "≠",
};

export function sameRelation(answer: Relation, reference: Relation, context: Context): boolean {
  if (isEquation(answer) && isEquation(reference)) {
    if (sameLabelled(answer, reference, context)) return true;
    if (answer.items.length > 2 || reference.items.length > 2) return false;
  }
  const sideBySide = [answer, mirrored(answer)].some(
    (form) => form?.comparators.join() === reference.comparators.join() && context.inOrder(form.items, reference.items),
  );
  if (sideBySide) return context.decide("side by side", true);
  return context.decide("rearranging", isRearranged(answer, reference, context));
}

function mirrored({ comparators, items }: Relation): Relation | undefined {
  const turned = comparators.map((sign) => MIRRORED[sign]).reverse();
  return turned.every((sign) => sign !== undefined)
    ? { kind: "relation", comparators: turned, items: items.toReversed() }
    : undefined;
}

/** `x = 5` is not `y = 5`, but `f(x) = 2x` is `y = 2x` and `f(n) = 2n`. */
function sameLabelled(answer: Relation, reference: Relation, context: Context): boolean {
  const ours = labelled(answer, context);
  const theirs = labelled(reference, context);
  if (ours === undefined || theirs === undefined) return false;
  let { values } = ours;
  if (ours.label !== undefined && theirs.label !== undefined && show(ours.label) !== show(theirs.label)) {
    const labels = [ours.label, theirs.label];
    const constant = theirs.values.every(isConstant);
    const described = labels.some((label) => label.kind === "words" || (constant && /_\{[a-z]{3}/.test(show(label))));
    const [ourHead, theirHead] = labels.map((label) => /^\S'*/.exec(show(label))?.[0]);
    const isFunction = (label: Node): boolean => argumentOf(label) !== undefined;
    const defines = ourHead === theirHead || (labels.some(isFunction) && labels.some((label) => show(label) === "y"));
    // The roots x_1 and x_2 are values of x.
    const [ourName, theirName] = labels.map(show) as [string, string];
    const numbered = [ourName, theirName].some(
      (name, at, names) => name.replace(/_(?:\d|\{\d,\d\})$/, "") === names[1 - at],
    );
    if (!described && !numbered && (constant || !defines)) return false;
    const [from, to] = labels.map(argumentOf);
    if (from !== undefined && to !== undefined) values = values.map((value) => renamed(value, from, to));
  }
  return values.some((value) => theirs.values.some((expected) => context.same(value, expected)));
}

function isRearranged(answer: Relation, reference: Relation, context: Context): boolean {
  const ours = asDifference(answer);
  const theirs = asDifference(reference);
  if (ours === undefined || theirs === undefined || ours.sign !== theirs.sign) return false;
  const names = variablesOf(theirs.difference);
  // Against `x = 5`, the problem's own `2x + 3 = 13` is no answer.
  const solved = names.length === 1 && reference.items.some(isName) && reference.items.some(isConstant);
  if (names.length === 0 || (solved && !/^\w+ \+ .* = 0$/.test(show(answer)))) return false;

  const isOrder = ours.sign === "<" || ours.sign === "≤";
  if (isProportional(ours.difference, theirs.difference, isOrder, context)) return true;
  const hasDenominator = (node: Node): boolean =>
    contains(
      node,
      (part) => part.kind === "operation" && part.operator === "div" && !isConstant(part.items[1] as Node),
    );
  if (isOrder || hasDenominator(ours.difference) === hasDenominator(theirs.difference)) return false;
  return (
    names.join() === variablesOf(ours.difference).join() &&
    names.some((name) => sameRoot(ours.difference, theirs.difference, name, context))
  );
}

/** Rewrites a relation of two sides as `difference sign 0`. */
function asDifference(relation: Relation): { difference: Node; sign: Comparator } | undefined {
  const turned = /^[>≥]$/.test(relation.comparators.join()) ? mirrored(relation) : relation;
  const [left, right, ...more] = turned?.items ?? [];
  if (turned === undefined || left === undefined || right === undefined || more.length > 0) return undefined;
  if (!isScalar(left) || !isScalar(right)) return undefined;
  return { difference: operation("add", left, operation("neg", right)), sign: turned.comparators[0] as Comparator };
}

function isProportional(ours: Node, theirs: Node, positively: boolean, context: Context): boolean {
  const factorAt = (point: Point, math: Complexes): Complex =>
    math.divide(evaluate(ours, point, math), evaluate(theirs, point, math));
  const points = pointsFor(ours, theirs);
  if (isRatioClearlyVarying(ours, theirs, points)) return false;
  const usable: Point[] = [];
  for (const point of points) {
    const first = usable[0] ?? point;
    const same = context.attempt((math) => {
      const factor = factorAt(point, math);
      if (math.leftReals) return undefined;
      if (isZero(factor) || (positively && !(isReal(factor) && factor.re.n > 0n))) return false;
      return first === point || isZero(math.subtract(factor, factorAt(first, math)));
    });
    if (same === false) return false;
    if (same) usable.push(point);
  }
  return usable.length >= 3;
}

/** For an equation cleared of its denominators: both are linear in one variable, and solve to the same value of it. */
function sameRoot(ours: Node, theirs: Node, name: string, context: Context): boolean {
  const rootAt = (node: Node, point: Point, math: Complexes): Complex | undefined => {
    const [a, b, c] = [1n, 2n, 3n].map((value) => evaluate(node, new Map(point).set(name, ratio(value)), math)) as [
      Complex,
      Complex,
      Complex,
    ];
    const slope = math.subtract(b, a);
    return isZero(math.subtract(math.subtract(c, b), slope)) ? math.divide(a, slope) : undefined;
  };
  return pointsFor(ours, theirs).every((point) =>
    context.attempt((math) => {
      const [a, b] = [rootAt(ours, point, math), rootAt(theirs, point, math)];
      return a !== undefined && b !== undefined && isZero(math.subtract(a, b));
    }),
  );
}
