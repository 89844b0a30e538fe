// Sets of real numbers, however they are written: intervals, inequalities, unions or set-builder notation.
import {
  type Comparator,
  contains,
  isConstant,
  isScalar,
  type Node,
  type NodeOf,
  operation,
  variablesOf,
} from "../nodes.js";
import { show } from "../show.js";
import { type Context, realValue } from "./context.js";
import { MIRRORED } from "./relations.js";

/** A set as a test on the places between and at its end points. */
interface RealSet {
  ends: Node[];
  /** `order` tells whether the place is below (-1), at (0) or above (1) an end point. */
  has(order: (end: Node) => number): boolean;
}

const HOLDS: Partial<Record<Comparator, (order: number) => boolean>> = {
  "<": (order) => order < 0,
  "≤": (order) => order <= 0,
  ">": (order) => order > 0,
  "≥": (order) => order >= 0,
  "=": (order) => order === 0,
  "≠": (order) => order !== 0,
};
const MAX_ENDS = 40;

/** Whether a node can only be a set of reals. `(1, 2)` might be a point, and `1, 2` a list. */
export function describesRealSet(node: Node): boolean {
  if (node.kind === "relation") return node.comparators.some((sign) => sign !== "=" && sign !== "≈");
  if (node.kind === "list") return node.items.some(describesRealSet);
  return node.kind === "such-that" || node.kind === "combination" || asSetDifference(node) !== undefined;
}

/** Gives `undefined` unless both can be read as sets with constant end points. */
export function sameRealSet(answer: Node, reference: Node, context: Context): boolean | undefined {
  const [ourNames, theirNames] = [answer, reference].map((node) => variablesOf(node)) as [string[], string[]];
  if (ourNames.length > 1 || theirNames.length > 1) return undefined;
  // f(x) > 0 is no statement about x.
  const [ourCall, theirCall] = [answer, reference].map((node) => contains(node, ({ kind }) => kind === "call"));
  if ((ourCall || theirCall) && ourNames.length + theirNames.length === 2) return undefined;
  const bound = answer.kind === "such-that" || reference.kind === "such-that";
  if (!bound && ourNames.length + theirNames.length === 2 && ourNames[0] !== theirNames[0] && ourNames[0] !== "x")
    return false;

  return context.attempt((math) => {
    const values = new Map<Node, ReturnType<typeof realValue>>();
    const value = (end: Node) =>
      values.get(end) ?? values.set(end, realValue(end, math)).get(end) ?? realValue(end, math);
    const compare = (a: Node, b: Node): number => {
      const x = infinitySign(a);
      const y = infinitySign(b);
      return x !== 0 || y !== 0 ? Math.sign(x - y) : Math.sign(Number(math.reals.subtract(value(a), value(b)).n));
    };
    const ours = new Reader(compare, "answer").read(answer);
    const theirs = new Reader(compare, "reference").read(reference);
    if (ours === undefined || theirs === undefined) return undefined;
    const places = placesAround([...ours.ends, ...theirs.ends], compare);
    if (places === undefined) return undefined;
    // Two impossible intervals are not the same answer.
    if (!places.some(theirs.has) && theirs.ends.length > 0) return undefined;
    return places.every((place) => ours.has(place) === theirs.has(place));
  });
}

/** One place at each finite end point, one just above it, and one below them all. */
function placesAround(ends: Node[], compare: (a: Node, b: Node) => number): ((end: Node) => number)[] | undefined {
  if (ends.length > MAX_ENDS) return undefined;
  const finite = ends.filter((end) => infinitySign(end) === 0);
  const lowest = (end: Node): number => (infinitySign(end) < 0 ? 1 : -1);
  return [lowest, ...finite.flatMap((at) => [(end: Node) => compare(at, end), (end: Node) => compare(at, end) || 1])];
}

function infinitySign(node: Node): number {
  if (node.kind === "constant") return node.name === "∞" ? 1 : 0;
  return node.kind === "operation" && node.operator === "neg" ? -infinitySign(node.items[0] as Node) : 0;
}

/** `A - {1}`, which the parser takes for a sum. */
function asSetDifference(node: Node): NodeOf<"combination"> | undefined {
  if (node.kind !== "operation" || node.operator !== "add" || node.items.length !== 2) return undefined;
  const whole = node.items[0] as Node;
  const minus = node.items[1] as Node;
  const part = minus.kind === "operation" && minus.operator === "neg" ? minus.items[0] : undefined;
  if (part?.kind !== "set") return undefined;
  return { kind: "combination", operator: "∖", items: [whole, part] };
}

class Reader {
  readonly #compare: (a: Node, b: Node) => number;
  readonly #isAnswer: boolean;

  constructor(compare: (a: Node, b: Node) => number, role: "answer" | "reference") {
    this.#compare = compare;
    this.#isAnswer = role === "answer";
  }

  read(written: Node): RealSet | undefined {
    const node = asSetDifference(written) ?? written;
    switch (node.kind) {
      case "bracketed": {
        const [low, high, ...more] = node.items;
        if (low === undefined || high === undefined || more.length > 0) return undefined;
        return all([side(node.open === "[" ? "≥" : ">", low), side(node.close === "]" ? "≤" : "<", high)]);
      }
      case "set":
        return any(node.items.map((item) => side("=", item)));
      case "such-that":
      case "quantity":
        return this.read(node.items[0]);
      case "combination": {
        const [left, right] = node.items.map((item) => this.read(item));
        if (node.operator === "∖") return all([left, complement(right)]);
        return (node.operator === "∪" ? any : all)([left, right]);
      }
      case "relation":
        return this.#relation(node);
      case "list":
        return this.#list(node);
      default:
        return undefined;
    }
  }

  #relation({ comparators, items }: NodeOf<"relation">): RealSet | undefined {
    return all(
      comparators.map((sign, index) => {
        const [left, right] = [items[index], items[index + 1]] as [Node, Node];
        if (left.kind === "symbol" && sign === "∈") return this.read(right);
        if (left.kind === "symbol" && sign === "∉") return complement(this.read(right));
        return isConstant(left) ? bounded(right, MIRRORED[sign], left) : bounded(left, sign, right);
      }),
    );
  }

  /**
   * A comma or "and" means both conditions where both can hold, as in `x > 0, x ≠ 2`, and otherwise either. But an
   * answer is taken at its word: `x < 2 and x > 3` holds nowhere.
   */
  #list({ joint, items }: NodeOf<"list">): RealSet | undefined {
    const excludes = items[0]?.kind === "relation" && items[0].comparators[0] === "≠";
    const parts = items.map((item) =>
      isScalar(item) && !asSetDifference(item) ? side(excludes ? "≠" : "=", item) : this.read(item),
    );
    const both = all(parts);
    if (both === undefined) return undefined;
    if (this.#isAnswer && joint === "and" && items.every(isBound)) return both;
    const conditions = excludes || items.every((item) => item.kind === "relation");
    return joint !== "or" && conditions && placesAround(both.ends, this.#compare)?.some(both.has) ? both : any(parts);
  }
}

/** Where `x`, `f(x)`, `-x` or `|x|` compares to `bound` as `sign` says. Any other inequality is still to be solved. */
function bounded(subject: Node, sign: Comparator | undefined, bound: Node): RealSet | undefined {
  if (subject.kind === "symbol" || subject.kind === "call") return side(sign, bound);
  if (sign === undefined || subject.kind !== "operation" || subject.items[0]?.kind !== "symbol") return undefined;
  const opposite = side(MIRRORED[sign], operation("neg", bound));
  if (subject.operator !== "abs") return subject.operator === "neg" ? opposite : undefined;
  return (/[<≤≠]/.test(sign) ? all : any)([side(sign, bound), opposite]);
}

/** An inequality of two sides. Those of three, like intervals, are listed with "and" as the pieces of a union. */
function isBound(node: Node): boolean {
  return node.kind === "relation" && /^[<≤>≥]$/.test(node.comparators.join());
}

/** The numbers that compare to `written` as `sign` says. */
function side(sign: Comparator | undefined, written: Node): RealSet | undefined {
  const end = written.kind === "quantity" ? written.items[0] : written;
  const holds = sign && HOLDS[sign];
  if (holds === undefined || !isScalar(end) || !isConstant(end)) return undefined;
  if (show(end).includes("±")) {
    const [value] = end.kind === "operation" && end.operator === "plusminus" ? end.items : [];
    const halves = value && [side(sign, value), side(sign, operation("neg", value))];
    return halves && (sign === "≠" ? all(halves) : sign === "=" ? any(halves) : undefined);
  }
  return { ends: [end], has: (order) => holds(order(end)) };
}

function complement(set: RealSet | undefined): RealSet | undefined {
  return set && { ends: set.ends, has: (order) => !set.has(order) };
}

function all(sets: (RealSet | undefined)[]): RealSet | undefined {
  if (!sets.every((set) => set !== undefined)) return undefined;
  return { ends: sets.flatMap(({ ends }) => ends), has: (order) => sets.every((set) => set.has(order)) };
}

function any(sets: (RealSet | undefined)[]): RealSet | undefined {
  return complement(all(sets.map(complement)));
}

/** An inequality in one variable as an interval, for end points that hold other variables. */
export function asInterval(node: Node): Node | undefined {
  if (node.kind !== "relation" || !describesRealSet(node)) return undefined;
  const signs = node.comparators.join("");
  const [first, second, third] = node.items as [Node, Node, Node | undefined];
  if (signs === "∈" && first.kind === "symbol") return second;
  const infinity: Node = { kind: "constant", name: "∞" };
  const interval = (low: Node, high: Node, closed: string): Node => ({
    kind: "bracketed",
    open: /^[≤≥]/.test(closed) ? "[" : "(",
    close: /[≤≥]$/.test(closed) ? "]" : ")",
    items: [low, high],
  });
  if (third !== undefined)
    return /^[<≤]{2}$/.test(signs) && second.kind === "symbol" ? interval(first, third, signs) : undefined;
  if (first.kind !== "symbol") return undefined;
  if (/^[<≤]$/.test(signs)) return interval(operation("neg", infinity), second, `<${signs}`);
  return /^[>≥]$/.test(signs) ? interval(second, infinity, `${signs}<`) : undefined;
}
