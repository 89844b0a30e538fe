// Says in what a wrong answer differs from its reference.

import { clip } from "../util/errors.js";
import { membersOf } from "./compare/collections.js";
import type { Context } from "./compare/context.js";
import { isEquation, isName } from "./compare/labels.js";
import { letterOf } from "./compare/notations.js";
import { childrenOf, isConstant, isScalar, type Node, variablesOf } from "./nodes.js";
import { show } from "./show.js";
import { converted } from "./units.js";

type Cause = (answer: Node, reference: Node, context: Context) => string | undefined;

export function differs(answer: string, reference: string): string {
  return `${clip(answer, 60)} differs from ${clip(reference, 60)}`;
}

const option: Cause = (answer, reference) => {
  const [ours, theirs] = [letterOf(answer), letterOf(reference)];
  return ours && theirs && ours !== theirs ? `option ${ours} is not option ${theirs}` : undefined;
};

const label: Cause = (answer, reference, context) => {
  const [ourName, ourValue] = withoutLabel(answer);
  const [theirName, theirValue] = withoutLabel(reference);
  if (ourName === undefined && theirName === undefined) return undefined;
  const [ours, theirs] = [ourName && show(ourName), theirName && show(theirName)];
  const isMisnamed = ours && theirs && ours !== theirs && context.same(ourValue, theirValue);
  return isMisnamed ? `the value is given for ${ours}, not ${theirs}` : causeOf(ourValue, theirValue, context);
};

const unit: Cause = (answer, reference) => {
  if (answer.kind !== "quantity" || reference.kind !== "quantity") return undefined;
  const conflict = converted(answer.items[0], answer.unit, reference.unit) === undefined;
  return conflict ? `the unit ${answer.unit} cannot be converted to ${reference.unit}` : undefined;
};

const count: Cause = (answer, reference) => {
  if (![answer, reference].some(({ kind }) => kind === "list" || kind === "set")) return undefined;
  if (answer.kind === "bracketed" || reference.kind === "bracketed") return undefined;
  const [ours, theirs] = [membersOf(answer).length, membersOf(reference).length];
  return ours === theirs ? undefined : `the number of items is ${ours}, not ${theirs}`;
};

const item: Cause = (answer, reference, context) => {
  if (answer.kind !== reference.kind || (answer.kind !== "bracketed" && answer.kind !== "matrix")) return undefined;
  const [ours, theirs] = [childrenOf(answer), childrenOf(reference)];
  if (ours.length !== theirs.length) return `the number of items is ${ours.length}, not ${theirs.length}`;
  const index = ours.findIndex((part, at) => !context.same(part, theirs[at] as Node));
  if (index < 0) return "the brackets or the shape differ";
  const [our, their] = [ours[index], theirs[index]] as [Node, Node];
  return `in item ${index + 1}, ${causeOf(our, their, context) ?? differs(show(our), show(their))}`;
};

const variables: Cause = (answer, reference) => {
  if (!isScalar(answer) || !isScalar(reference) || (isConstant(answer) && isConstant(reference))) return undefined;
  const [ours, theirs] = [variablesOf(answer), variablesOf(reference)];
  const extra = ours.filter((name) => !theirs.includes(name)).join(", ");
  const missing = theirs.filter((name) => !ours.includes(name)).join(", ");
  if (extra && missing) return differs(extra, missing);
  return missing ? `the answer lacks ${missing}` : extra ? `the reference has no ${extra}` : undefined;
};

const CAUSES = [option, label, unit, count, item, variables];

/** Gives `undefined` where no more can be said than that the two differ. */
export function causeOf(answer: Node, reference: Node, context: Context): string | undefined {
  for (const cause of CAUSES) {
    const found = cause(answer, reference, context);
    if (found !== undefined) return found;
  }
  return undefined;
}

function withoutLabel(node: Node): [Node | undefined, Node] {
  const sides = isEquation(node) ? childrenOf(node) : [];
  return sides[0] !== undefined && isName(sides[0]) ? [sides[0], sides.at(-1) as Node] : [undefined, node];
}
