// Picks the rule for two nodes by their kinds.
import { isScalar, type Node } from "../nodes.js";
import { DIRECTIONS } from "../parse/vocabulary.js";
import { asListBeside, coordinatesOf, isUnordered, sameMembers } from "./collections.js";
import type { Context } from "./context.js";
import { labelled } from "./labels.js";
import { sameBased, sameChoice, sameRatio, sameTime, sameWords } from "./notations.js";
import { asInterval, describesRealSet, sameRealSet } from "./real-sets.js";
import { sameRelation } from "./relations.js";
import { markOf, sameScalar, sameWithAnyLog } from "./scalars.js";

export function compare(written: Node, expected: Node, context: Context): boolean {
  const answer = asListBeside(written, expected);
  const reference = asListBeside(expected, written);
  const either = (kind: Node["kind"]): boolean => answer.kind === kind || reference.kind === kind;
  if (either("choice")) return sameChoice(answer, reference, context);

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
  // The label of `S = {1, 2}` belongs to the whole set.
  const [ours, theirs] = [answer, reference].map((node) => {
    const last = node.kind === "relation" && /^[=∈]$/.test(node.comparators.join()) ? node.items[1] : undefined;
    return last?.kind === "set" ? last : node;
  }) as [Node, Node];
  return sameMembers(ours, theirs, context);
}

/** One side is a relation and the other is not. */
function sameUnlabelled(answer: Node, reference: Node, context: Context): boolean {
  const [ours, theirs] = [answer, reference].map((node) => {
    if (node.kind !== "relation") return [node];
    const interval = asInterval(node);
    return interval === undefined ? labelled(node, context, node === answer)?.values : [interval];
  });
  if (ours === undefined || theirs === undefined) return context.decide("different kinds of answer", false);
  return ours.some((value) => theirs.some((expected) => context.same(value, expected)));
}

/** A unit on one side only is ignored. Units are never converted. */
function sameQuantity(answer: Node, reference: Node, context: Context): boolean {
  for (const [one, other] of [
    [answer, reference],
    [reference, answer],
  ] as const) {
    if (one.kind === "quantity" && /^[ap]m$/.test(one.unit) && one.items[0].kind === "ratio") {
      return context.decide("the time of day", sameTime(one, other));
    }
  }
  const [ours, theirs] = [answer, reference].map((node) => (node.kind === "quantity" ? node : undefined));
  // A direction is set apart from the unit within it, so that either may be left out.
  const [ourDirection, theirDirection] = [ours, theirs].map((node) => DIRECTIONS.has(node?.unit ?? ""));
  if (ours && ourDirection && !theirDirection) return context.same(ours.items[0], reference);
  if (theirs && theirDirection && !ourDirection) return context.same(answer, theirs.items[0]);
  if (ours && theirs && ours.unit !== theirs.unit) return context.decide("conflicting units", false);

  const [ourValue, theirValue] = [ours?.items[0] ?? answer, theirs?.items[0] ?? reference];
  const mark = ours && theirs ? undefined : markOf(ours ? theirValue : ourValue);
  if (mark === undefined) return context.same(ourValue, theirValue);
  const unit = (ours ?? theirs)?.unit;
  // Degrees against radians are converted. Against Celsius they are the same unit.
  if (mark === "degrees" && unit === "rad") return sameWithAnyLog(ourValue, theirValue, context);
  return mark === "degrees" && /^[cf]$/.test(unit ?? "")
    ? context.same(ourValue, theirValue)
    : context.decide("conflicting units", false);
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
  const [ours, theirs] = [answer, reference].map((node) => {
    if (node.kind === "matrix") return { shape: node.columns, items: node.items };
    if (node.kind === "bracketed") return { shape: node.open + node.close, items: node.items };
    return node.kind === "such-that" ? { shape: node.kind, items: node.items } : undefined;
  });
  if (ours === undefined || theirs === undefined) return context.decide("different kinds of answer", false);
  // A vector may be written as a point.
  const vectors =
    answer.kind !== reference.kind && coordinatesOf(answer) !== undefined && coordinatesOf(reference) !== undefined;
  if (ours.shape !== theirs.shape && !vectors) return context.decide("brackets or shape", false);
  return context.decide("item by item, in order", context.inOrder(ours.items, theirs.items));
}
