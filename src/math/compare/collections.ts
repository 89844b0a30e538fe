// Lists and sets, which have no order, and tuples and matrices, which do.
import { MAX_ITEMS, OUT_OF_STEPS } from "../limits.js";
import { childrenOf, contains, type Node, number, operation, rewrite, withChildren } from "../nodes.js";
import { show } from "../show.js";
import { type Context, realValue } from "./context.js";
import { isEquation, labelled } from "./labels.js";
import { rounds } from "./rounding.js";

function isEitherSign(node: Node): boolean {
  return node.kind === "operation" && (node.operator === "plusminus" || node.operator === "minusplus");
}

/** A ± within a set is that set's own. */
function hasEitherSign(node: Node): boolean {
  return isEitherSign(node) || (node.kind !== "set" && childrenOf(node).some(hasEitherSign));
}

export function isUnordered(node: Node): boolean {
  return node.kind === "list" || node.kind === "set" || hasEitherSign(node);
}

/** The solutions that a node offers, with each ± expanded. */
export function membersOf(node: Node): Node[] {
  const items = node.kind === "list" || node.kind === "set" ? asPoints(node.items) : [node];
  const members = items.some(hasEitherSign) ? items.flatMap(expanded) : items;
  if (members.length > MAX_ITEMS) throw OUT_OF_STEPS;
  return members;
}

/** `p = 5, q = 2; p = 7, q = 2` is two points, whose values must not be swapped. */
function asPoints(items: Node[]): Node[] {
  if (items.length < 4 || !items.every((item) => item.kind === "relation" && item.comparators.join() === "="))
    return items;
  const sides = items.map((item) => childrenOf(item) as [Node, Node]);
  const names = sides.map(([name]) => show(name));
  const size = new Set(names).size;
  const repeats = size > 1 && size < names.length && names.length % size === 0;
  if (!repeats || names.some((name, at) => name !== names[at % size])) return items;
  const point = (parts: Node[]): Node => ({ kind: "bracketed", open: "(", close: ")", items: parts });
  return Array.from({ length: names.length / size }, (_, index): Node => {
    const parts = sides.slice(index * size, (index + 1) * size).toSorted(([a], [b]) => show(a).localeCompare(show(b)));
    return {
      kind: "relation",
      comparators: ["="],
      items: [point(parts.map(([name]) => name)), point(parts.map(([, value]) => value))],
    };
  });
}

/** Signs vary freely, unless a ∓ ties them together. */
function expanded(node: Node): Node[] {
  if (!hasEitherSign(node)) return [node];
  if (contains(node, (part) => part.kind === "operation" && part.operator === "minusplus")) {
    return ["plusminus", "minusplus"].map((positive) => withSigns(node, positive));
  }
  let forms: Node[][] = [[]];
  for (const child of childrenOf(node)) {
    const choices = expanded(child);
    if (forms.length * choices.length > MAX_ITEMS / 16) throw OUT_OF_STEPS;
    forms = forms.flatMap((form) => choices.map((choice) => [...form, choice]));
  }
  if (!isEitherSign(node)) return forms.map((items) => withChildren(node, items));
  return forms.flatMap((items) => [items[0] as Node, operation("neg", ...items)]);
}

function withSigns(node: Node, positive: string): Node {
  return rewrite(node, (part) => {
    if (part.kind !== "operation" || !isEitherSign(part)) return undefined;
    const value = withSigns(part.items[0] as Node, positive);
    return part.operator === positive ? value : operation("neg", value);
  });
}

export function sameMembers(answer: Node, reference: Node, context: Context): boolean {
  const ours = membersOf(answer);
  const theirs = membersOf(reference);
  const ourTuple = coordinatesOf(answer);
  const theirTuple = coordinatesOf(reference);
  if (answer.kind === "list" && theirTuple !== undefined && !ours.some(coordinatesOf)) {
    const inOrder = answer.joint !== "or" && context.inOrder(byName(ours, context), theirTuple);
    return context.decide("item by item, in order", inOrder);
  }
  if (reference.kind === "list" && reference.joint !== "or" && ourTuple !== undefined && !theirs.some(coordinatesOf)) {
    // A bare pair in ascending order may be an interval, which is not its two end points.
    const isPoint =
      answer.kind === "relation" ||
      theirs.every((item) => item.kind === "relation") ||
      !mayBeInterval(ourTuple, context);
    return context.decide("item by item, in order", isPoint && context.inOrder(ourTuple, byName(theirs, context)));
  }
  const byPart = sameNamedParts(ours, theirs, context);
  if (byPart !== undefined) return context.decide("part by part", byPart);
  const restates = (item: Node, earlier: Node): boolean =>
    context.exactly(() => context.same(item, earlier)) ||
    (earlier.kind !== "number" && roundsWithPercent(item, earlier, context));
  const distinct = (members: Node[]): Node[] => {
    const kept: Node[] = [];
    for (const item of members) {
      if (!kept.some((earlier) => restates(item, earlier)) && kept.push(item) > theirs.length) break;
    }
    return kept;
  };
  // "1/2 or 0.5" offers one value. Repeats count only where the reference has them, as a double root does.
  const mayRestate = reference.kind === "set" || (reference.kind === "list" && reference.joint === "or");
  const repeats = ours.length > theirs.length || (ours.length < theirs.length && mayRestate);
  // One item that matches nothing spares comparing all the others with each other.
  const mayMatch = (item: Node | undefined): boolean =>
    item !== undefined && theirs.some((expected) => context.same(item, expected));
  const same = repeats
    ? mayMatch(ours[0]) && context.inAnyOrder(distinct(ours), mayRestate ? distinct(theirs) : theirs)
    : context.inAnyOrder(ours, theirs);
  return context.decide(
    ours.length === theirs.length || same ? "item by item, in any order" : "the number of items",
    same,
  );
}

/** Parts that the reference names in words, as in `Mean: 14, Median: 13`, are matched by name, or else in order. */
function sameNamedParts(answers: Node[], references: Node[], context: Context): boolean | undefined {
  const nameOf = (node: Node): string | undefined => {
    const label = node.kind === "relation" ? node.items[0] : undefined;
    return label?.kind === "words" ? label.text : undefined;
  };
  const names = references.map(nameOf);
  if (names.includes(undefined) || new Set(names).size !== answers.length || names.length !== answers.length)
    return undefined;
  if (answers.every(({ kind }) => kind !== "relation")) return context.inOrder(answers, references);
  const isShared = answers.some((item) => names.includes(nameOf(item)));
  const conflicts = answers.some((item) => {
    const name = nameOf(item);
    const namesake = references[names.indexOf(name)];
    if (namesake !== undefined) return !context.same(item, namesake);
    // Where other names agree, this one may be shortened but not changed.
    return isShared && name !== undefined && !names.some((own) => own?.startsWith(name.slice(0, 3)));
  });
  return conflicts ? false : undefined;
}

/** Whether it is a rounded form, as 0.33 and 33.3% are of 1/3. */
function roundsWithPercent(item: Node, exact: Node, context: Context): boolean {
  if (item.kind !== "operation" || item.operator !== "percent") return rounds(item, exact, 2, context);
  return rounds(item.items[0] as Node, operation("mul", exact, number("100")), 2, context);
}

/** Such as `a = b = 3`. */
function isChain(node: Node): boolean {
  if (node.kind !== "relation" || node.items.length < 3) return false;
  return isEquation(node) && node.items.slice(0, -1).every(({ kind }) => kind === "symbol");
}

/** A chain gives each of its names the value. */
function unchained(node: Node): Node[] {
  if (!isChain(node)) return [node];
  const names = childrenOf(node).slice(0, -1);
  return names.map((name) => ({
    kind: "relation",
    comparators: ["="],
    items: [name, childrenOf(node).at(-1) as Node],
  }));
}

/** Reads such a chain as a list, beside a reference or an answer that has several parts. */
export function asListBeside(node: Node, other: Node): Node {
  if (!(node.kind === "list" ? node.items.some(isChain) : isChain(node))) return node;
  const items = (node.kind === "list" ? node.items : [node]).flatMap(unchained);
  const expected = coordinatesOf(other)?.length ?? (other.kind === "list" ? other.items.length : 0);
  return items.length === expected ? { kind: "list", joint: ",", items } : node;
}

function mayBeInterval([low, high, ...more]: Node[], context: Context): boolean {
  if (low === undefined || high === undefined || more.length > 0) return false;
  return context.attempt((math) => math.reals.subtract(realValue(low, math), realValue(high, math)).n < 0n) ?? true;
}

/** The entries of a point or a vector, labelled or not. */
export function coordinatesOf(node: Node): Node[] | undefined {
  if (node.kind === "relation" && node.comparators.join() === "=") return coordinatesOf(node.items[1] as Node);
  if (node.kind === "bracketed") return node.open + node.close === "()" ? node.items : undefined;
  return node.kind === "matrix" && (node.columns === 1 || node.columns === node.items.length) ? node.items : undefined;
}

/** Puts `y = 2, x = 1` in the order of a point. Other labels keep the order in which they were written. */
function byName(items: Node[], context: Context): Node[] {
  const names = items.map((item) => {
    const label = labelled(item, context)?.label;
    return label === undefined ? "" : show(label);
  });
  // Values of one variable are solutions, not coordinates.
  if (
    names.some((name, index) => name !== "" && names.indexOf(name) < index) ||
    (names[0] !== "" && names.includes(""))
  )
    return [];
  const standard = names.every((name) => /^[xyz]$/.test(name)) || names.every((name) => /^[a-d]$/.test(name));
  return standard ? names.toSorted().map((name) => items[names.indexOf(name)] as Node) : items;
}
