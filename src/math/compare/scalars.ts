// Compares two expressions that each stand for one number.
import { isZero } from "../evaluate/complexes.js";
import { areClearlyDifferent } from "../evaluate/estimate.js";
import { evaluate } from "../evaluate/evaluate.js";
import { pointsFor } from "../evaluate/points.js";
import {
  areAlike,
  contains,
  isConstant,
  type Node,
  number,
  type Operator,
  operation,
  renamed,
  rewrite,
  variablesOf,
} from "../nodes.js";
import { type Context, constantValue, NO_VARIABLES } from "./context.js";
import { agreesWithRounded, closeEnough } from "./rounding.js";

export function sameScalar(answer: Node, reference: Node, context: Context): boolean {
  // A percent or degree sign on one side only may be meant, or may be a mere unit.
  const answerMark = markOf(answer);
  const referenceMark = markOf(reference);
  if (answerMark === undefined && referenceMark === undefined) return sameWithAnyLog(answer, reference, context);
  if (answerMark !== undefined && referenceMark !== undefined && answerMark !== referenceMark) {
    return context.decide("conflicting units", false);
  }
  if (answerMark !== referenceMark && sameWithAnyLog(answer, reference, context)) return true;
  return sameWithAnyLog(withoutMarks(answer), withoutMarks(reference), context);
}

const ARITHMETIC: ReadonlySet<Operator> = new Set(["add", "neg", "mul", "div"]);

type Mark = "percent" | "degrees";

/** The sign on an expression as a whole. The degrees in sin 30° are not one. */
export function markOf(node: Node): Mark | undefined {
  if (node.kind !== "operation") return undefined;
  if (node.operator === "percent" || node.operator === "degrees") return node.operator;
  return ARITHMETIC.has(node.operator)
    ? node.items.reduce<Mark | undefined>((mark, item) => mark ?? markOf(item), undefined)
    : undefined;
}

function withoutMarks(node: Node): Node {
  return rewrite(node, (part) => {
    if (part.kind !== "operation") return part;
    if (part.operator === "percent" || part.operator === "degrees") return part.items[0];
    return ARITHMETIC.has(part.operator) ? undefined : part;
  });
}

/** A `log` without a base is natural or decimal, but the same throughout. */
export function sameWithAnyLog(answer: Node, reference: Node, context: Context): boolean {
  if (sameValue(answer, reference, context)) return true;
  const isBareLog = (part: Node): boolean =>
    part.kind === "operation" && part.operator === "log" && part.items.length === 1;
  if (!contains(answer, isBareLog) && !contains(reference, isBareLog)) return false;
  const decimal = (node: Node): Node =>
    rewrite(node, (part) =>
      "items" in part && isBareLog(part) ? operation("log", ...part.items.map(decimal), number("10")) : undefined,
    );
  return sameValue(decimal(answer), decimal(reference), context);
}

function sameValue(answer: Node, reference: Node, context: Context): boolean {
  if (areAlike(answer, reference))
    return context.decide(answer.kind === "number" ? "exact arithmetic" : "identical expressions", true);
  const same =
    isConstant(answer) && isConstant(reference)
      ? sameConstant(answer, reference, context)
      : sameFunction(answer, reference, context);
  return same || (agreesWithRounded(answer, reference, context) && context.decide("the reference's rounding", true));
}

function sameFunction(answer: Node, reference: Node, context: Context): boolean {
  const same = probe(withNamesOf(reference, answer), reference, context);
  return same === undefined ? sameShape(answer, reference, context) : context.decide("probing at fixed points", same);
}

function sameConstant(answer: Node, reference: Node, context: Context): boolean {
  if (!context.tolerance && areClearlyDifferent(answer, reference, NO_VARIABLES))
    return context.decide("arithmetic", false);
  const outcome = context.attempt((math) => {
    const same = isZero(math.subtract(constantValue(answer, math), constantValue(reference, math)));
    return { same, rule: math.reals.approximated ? "high-precision arithmetic" : "exact arithmetic" };
  });
  if (outcome === undefined) return sameShape(answer, reference, context);
  if (outcome.same || !closeEnough(answer, reference, context)) return context.decide(outcome.rule, outcome.same);
  return context.decide(context.tolerance === undefined ? "a correctly rounded decimal" : "the tolerance", true);
}

/** Gives `undefined` where too few points have values. */
function probe(answer: Node, reference: Node, context: Context): boolean | undefined {
  let agreeing = 0;
  for (const point of pointsFor(answer, reference)) {
    if (areClearlyDifferent(answer, reference, point)) return false;
    const outcome = context.attempt((math) => {
      const same = isZero(math.subtract(evaluate(answer, point, math), evaluate(reference, point, math)));
      // √a √b and √(ab) may differ where the roots are not real.
      return same || (math.leftReals ? undefined : false);
    });
    if (outcome === false) return false;
    if (outcome === true) agreeing++;
  }
  return agreeing >= 2 ? true : undefined;
}

/** Boltzmann's constant is k or k_B, and the integer of a general solution such as π/6 + kπ is k, m or n. */
function withNamesOf(reference: Node, answer: Node): Node {
  if (
    !contains(
      reference,
      (part) => (part.kind === "symbol" || part.kind === "constant") && /^(?:π|k|k_B)$/.test(part.name),
    )
  )
    return answer;
  const [ours, theirs] = [variablesOf(answer), variablesOf(reference)];
  const [from = "", ...more] = ours.filter((name) => !theirs.includes(name));
  const to = theirs.find((name) => !ours.includes(name)) ?? "";
  if (more.length > 0 || from === "") return answer;
  const isBoltzmann = /^k(?:_B)? k(?:_B)?$/.test(`${from} ${to}`);
  const isInteger =
    /^[kmn] [kmn]$/.test(`${ours} ${theirs}`) &&
    contains(reference, (part) => part.kind === "constant" && part.name === "π");
  return isBoltzmann || isInteger ? renamed(answer, from, to) : answer;
}

/** For what cannot be evaluated, such as ∞ or a tower of powers: the same operation on the same operands. */
function sameShape(answer: Node, reference: Node, context: Context): boolean {
  let same = areAlike(answer, reference);
  if (
    !same &&
    answer.kind === "operation" &&
    reference.kind === "operation" &&
    answer.operator === reference.operator
  ) {
    const commutes = answer.operator === "add" || answer.operator === "mul";
    same = context.exactly(() =>
      commutes ? context.inAnyOrder(answer.items, reference.items) : context.inOrder(answer.items, reference.items),
    );
  }
  return context.decide("form, since a value is undefined or too large", same);
}
