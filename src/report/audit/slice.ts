// All the tallies of the whole run, or of one task.
import type { Measures } from "../shape.js";
import { LENGTH_UNITS } from "../shape.js";
import { AgainstTally, type Comparison } from "./against.js";
import type { Inspected } from "./inspect.js";
import { LengthTally } from "./length.js";
import { RubricTally, termsOf } from "./rubric.js";
import type { Cite } from "./sample.js";
import { SignalTally } from "./signal.js";
import { StepTally } from "./steps.js";
import { SymptomTally } from "./symptoms.js";

export interface AuditOptions {
  comparison: Comparison | undefined;
  /** The configured weights of a task's terms, if the configuration has terms of these names. */
  weightsOf(task: string | undefined, names: string[]): number[] | undefined;
}

/** So that input cannot grow the report. */
const MAX_RUBRICS = 64;

export class SliceTally {
  readonly task: string | null;
  readonly #options: AuditOptions;
  readonly #signal = new SignalTally();
  readonly #steps = new StepTally();
  readonly #lengths = LENGTH_UNITS.map((unit) => new LengthTally(unit));
  readonly #symptoms = new SymptomTally();
  readonly #rubrics: RubricTally[] = [];
  readonly #against: AgainstTally | undefined;

  constructor(task: string | null, options: AuditOptions) {
    this.task = task;
    this.#options = options;
    this.#against = options.comparison && new AgainstTally(options.comparison);
  }

  get rollouts(): number {
    return this.#signal.rollouts;
  }

  add(group: Inspected): void {
    this.#signal.add(group);
    this.#steps.add(group);
    for (const length of this.#lengths) length.add(group);
    this.#symptoms.add(group);
    const names = Object.keys(group.members[0]?.scores ?? {});
    this.#rubricOf(this.task, names, () => this.#options.weightsOf(group.task, names))?.add(group);
    this.#against?.add(group);
  }

  /** The whole run keeps the rubrics of its tasks apart. Any other slice takes them for its own. */
  merge(other: SliceTally): this {
    this.#signal.merge(other.#signal);
    this.#steps.merge(other.#steps);
    for (const [at, length] of this.#lengths.entries()) length.merge(other.#lengths[at] as LengthTally);
    this.#symptoms.merge(other.#symptoms);
    for (const rubric of other.#rubrics) {
      const names = rubric.terms.map(({ name }) => name);
      this.#rubricOf(this.task ?? rubric.task, names, () => rubric.weights)?.merge(rubric);
    }
    if (other.#against !== undefined) this.#against?.merge(other.#against);
    return this;
  }

  result(cite: Cite, citeBin: Cite): Measures {
    const rubrics = this.#rubrics;
    // Units are never mixed. Tokens win a tie.
    const fullest = this.#lengths.reduce((best, tally) => (tally.measured > best.measured ? tally : best));
    const length = fullest.measured === 0 ? null : fullest.result(cite, citeBin);
    return {
      task: this.task,
      signal: { ...this.#signal.result(cite, citeBin), steps: this.#steps.result(length?.unit, citeBin) },
      gaming: { length, terms: termsOf(rubrics, cite), ...this.#symptoms.gaming(rubrics, cite) },
      data: this.#symptoms.data(rubrics, cite),
      against: this.#against?.result(cite) ?? null,
    };
  }

  #rubricOf(task: string | null, names: string[], weights: () => number[] | undefined): RubricTally | undefined {
    const isOwn = (rubric: RubricTally): boolean =>
      rubric.task === task &&
      rubric.terms.length === names.length &&
      rubric.terms.every(({ name }, at) => name === names[at]);
    const known = this.#rubrics.find(isOwn);
    if (known !== undefined || this.#rubrics.length === MAX_RUBRICS) return known;
    const rubric = new RubricTally(task, names, weights());
    this.#rubrics.push(rubric);
    return rubric;
  }
}
