import { type Complex, type Complexes, isReal } from "../evaluate/complexes.js";
import { compute, evaluate, type Point } from "../evaluate/evaluate.js";
import { Budget, TOO_LARGE, UNDEFINED } from "../limits.js";
import type { Node } from "../nodes.js";
import { show } from "../show.js";

/** What a verdict may depend on, beside the answer and the reference. */
export interface Circumstances {
  /** Replaces the rules for rounding. */
  tolerance: number | undefined;
  /** Called only where the prompt could change the verdict. */
  prompt(): string;
}

/** What one comparison shares as it goes down the two trees. */
export class Context {
  readonly budget = new Budget();
  tolerance: number | undefined;
  readonly prompt: () => string;
  /** The reference's unit, while its value is compared. */
  unit: string | undefined;
  /** The reference as it was written, which may say that it is approximate or a difference. */
  written = "";
  /** Compares parts. It is passed in because the rules for wholes and for parts call each other. */
  readonly same: (answer: Node, reference: Node) => boolean;
  /** The rule that decided last, which is the one for the whole. */
  rule = "different kinds of answer";

  constructor(
    { tolerance, prompt }: Circumstances,
    compare: (answer: Node, reference: Node, context: Context) => boolean,
  ) {
    this.tolerance = tolerance;
    this.prompt = prompt;
    this.same = (answer, reference) => {
      this.budget.spend(10);
      return compare(answer, reference, this);
    };
  }

  decide(rule: string, same: boolean): boolean {
    this.rule = rule;
    return same;
  }

  /** Runs a comparison in which no rounding is forgiven. */
  exactly(compare: () => boolean): boolean {
    const { tolerance } = this;
    this.tolerance = 0;
    const same = compare();
    this.tolerance = tolerance;
    return same;
  }

  /** Gives `undefined` where a value does not exist or is too large. */
  attempt<Result>(run: (math: Complexes) => Result): Result | undefined {
    try {
      return compute(this.budget, run);
    } catch (error) {
      if (error === UNDEFINED || error === TOO_LARGE) return undefined;
      throw error;
    }
  }

  inOrder(answers: readonly Node[], references: readonly Node[]): boolean {
    return (
      answers.length === references.length && answers.every((item, index) => this.same(item, references[index] as Node))
    );
  }

  /** Pairs each answer with its own reference. */
  inAnyOrder(answers: readonly Node[], references: readonly Node[]): boolean {
    if (answers.length !== references.length) return false;
    // Items written alike pair off first, which keeps a long list from costing the square of its length.
    const left = [...references];
    const shown = references.map(show);
    const unpaired = answers.filter((item) => {
      const index = shown.indexOf(show(item));
      return index < 0 || shown.splice(index, 1).length !== left.splice(index, 1).length;
    });
    return unpaired.every((item) => {
      const index = left.findIndex((reference) => this.same(item, reference));
      return index >= 0 && left.splice(index, 1).length === 1;
    });
  }
}

export const NO_VARIABLES: Point = new Map();

export function constantValue(node: Node, math: Complexes): Complex {
  return evaluate(node, NO_VARIABLES, math);
}

export function realValue(node: Node, math: Complexes): Complex["re"] {
  const value = constantValue(node, math);
  if (!isReal(value)) throw UNDEFINED;
  return value.re;
}
