// Picks the rule for two nodes by their kinds.
import { childrenOf, isScalar, type Node } from "../nodes.js";
import { asListBeside, coordinatesOf, isUnordered, sameMembers } from "./collections.js";
import type { Context } from "./context.js";
import { sameFamily } from "./families.js";
import { labelled } from "./labels.js";
import { sameBased, sameChoice, sameRatio, sameWords } from "./notations.js";
import { sameQuantity } from "./quantities.js";
import { asInterval, describesRealSet, sameRealSet } from "./real-sets.js";
import { sameRelation } from "./relations.js";
import { sameScalar } from "./scalars.js";

export function compare(answer: Node, reference: Node, context: Context): boolean {
  const areNumbers = isSingleNumber(answer) && isSingleNumber(reference);
  return areNumbers ? sameScalar(answer, reference, context) : compareByKind(answer, reference, context);
}

/** As `±2` and `A - {1}` are not. */
function isSingleNumber(node: Node): boolean {
  return isScalar(node) && !isUnordered(node) && !describesRealSet(node);
}

function compareByKind(written: Node, expected: Node, context: Context): boolean {
  const answer = asListBeside(written, expected);
  const reference = asListBeside(expected, written);
  const either = (kind: Node["kind"]): boolean => answer.kind === kind || reference.kind === kind;
  if (either("choice")) return sameChoice(answer, reference, context);
  if (either("family")) return sameFamily(answer, reference, context);

  if (describesRealSet(answer) || describesRealSet(reference)) {
    const same = sameRealSet(answer, reference, context);
    if (same !== undefined) return context.decide("the set of numbers described", same);
    if (answer.kind !== reference.kind && either("relation") && !either("list"))
      return sameUnlabelled(answer, reference, context);
  }
  if (isUnordered(answer) || isUnordered(reference)) return sameCollection(answer, reference, context);
  if (answer.kind === "relation" && reference.kind === "relation") return sameRelation(answer, reference, context);
  if (either("relation")) return sameUnlabelled(answer, reference, context);

  if (either("quantity")) return sameQuantity(answer, reference, context);
  if (either("words")) return sameWords(answer, reference, context);
  if (either("based")) return sameBased(answer, reference, context);
  if (either("ratio")) return sameRatio(answer, reference, context);
  if (isScalar(answer) && isScalar(reference)) return sameScalar(answer, reference, context);
  return sameStructure(answer, reference, context);
}

function sameCollection(answer: Node, reference: Node, context: Context): boolean {
  return sameMembers(withoutSetLabel(answer), withoutSetLabel(reference), context);
}

/** The label of `S = {1, 2}` belongs to the whole set. */
function withoutSetLabel(node: Node): Node {
  const last = node.kind === "relation" && /^[=∈]$/.test(node.comparators.join()) ? node.items[1] : undefined;
  return last?.kind === "set" ? last : node;
}

/** One side is a relation and the other is not. */
function sameUnlabelled(answer: Node, reference: Node, context: Context): boolean {
  const valuesOf = (node: Node): Node[] | undefined => {
    if (node.kind !== "relation") return [node];
    const interval = asInterval(node);
    return interval === undefined ? labelled(node, context, node === answer)?.values : [interval];
  };
  const ours = valuesOf(answer);
  const theirs = valuesOf(reference);
  if (ours === undefined || theirs === undefined) return context.decide("different kinds of answer", false);
  return ours.some((value) => theirs.some((expected) => context.same(value, expected)));
}

/** What must agree before the items are compared. */
function layoutOf(node: Node): string | number | undefined {
  if (node.kind === "matrix") return node.columns;
  if (node.kind === "bracketed") return node.open + node.close;
  return node.kind === "such-that" ? node.kind : undefined;
}

function sameStructure(answer: Node, reference: Node, context: Context): boolean {
  if (answer.kind === "combination" && reference.kind === "combination") {
    const { operator } = reference;
    const parts = (node: Node): Node[] =>
      node.kind === "combination" && node.operator === operator ? node.items.flatMap(parts) : [node];
    const same =
      operator === "∖"
        ? context.inOrder(answer.items, reference.items)
        : context.inAnyOrder(parts(answer), parts(reference));
    return context.decide("part by part", answer.operator === operator && same);
  }
  const ours = layoutOf(answer);
  const theirs = layoutOf(reference);
  if (ours === undefined || theirs === undefined) return context.decide("different kinds of answer", false);
  // A vector may be written as a point.
  const vectors =
    answer.kind !== reference.kind && coordinatesOf(answer) !== undefined && coordinatesOf(reference) !== undefined;
  if (ours !== theirs && !vectors) return context.decide("brackets or shape", false);
  return context.decide("item by item, in order", context.inOrder(childrenOf(answer), childrenOf(reference)));
}
