import type { TermSpec } from "../model/plan.js";
import type { Score, Scored } from "../model/rollout.js";
import { ConfigError } from "../util/errors.js";
import { unknownName } from "../util/validation.js";

/** Runs the term at an index of the rubric on the rollout at hand. */
type RunTerm = (index: number) => Score | Promise<Score>;

interface Step {
  index: number;
  term: TermSpec;
  requires: number | undefined;
  unless: number | undefined;
}

/** Named, weighted reward functions, and the conditions between them. */
export class Rubric {
  readonly terms: readonly TermSpec[];
  /** Each term after those that its conditions name. */
  readonly #steps: Step[] = [];
  readonly #byIndex: Step[] = [];
  /** The indexes of the terms, in the order that they run. */
  readonly order: readonly number[];

  constructor(terms: readonly TermSpec[]) {
    this.terms = terms;
    for (const term of terms) this.#schedule(term, []);
    for (const step of this.#steps) this.#byIndex[step.index] = step;
    this.order = this.#steps.map(({ index }) => index);
  }

  /** The marked terms, and those whose conditions lead back to one. */
  withDependents(marked: readonly boolean[]): boolean[] {
    const reached = [...marked];
    for (const { index, requires = index, unless = index } of this.#steps) {
      reached[index] = Boolean(reached[index] || reached[requires] || reached[unless]);
    }
    return reached;
  }

  /** The score of a term that is not to run, given those before it. */
  unmet(index: number, scores: readonly (Score | null)[]): Score | undefined {
    return unmetCondition(this.#byIndex[index] as Step, scores);
  }

  /** Puts a term's score in its place, with its fallback or its verdict. */
  record(index: number, score: Score, scores: (Score | null)[]): void {
    record(this.#byIndex[index] as Step, score, scores as Score[]);
  }

  /** One score for each term. It makes no promise unless a term does: a promise costs more than a cheap reward. */
  score(run: RunTerm, scores: Score[] = new Array(this.terms.length), from = 0): Score[] | Promise<Score[]> {
    for (let at = from; at < this.#steps.length; at++) {
      const step = this.#steps[at] as Step;
      const score = unmetCondition(step, scores) ?? run(step.index);
      if (score instanceof Promise) return this.#scoreAfter(score, run, scores, at);
      record(step, score, scores);
    }
    return scores;
  }

  async #scoreAfter(pending: Promise<Score>, run: RunTerm, scores: Score[], at: number): Promise<Score[]> {
    return this.score(run, record(this.#steps[at] as Step, await pending, scores), at + 1);
  }

  /** The weighted sum, or null if a term that counts has failed or none has decided. */
  reward(scores: readonly Score[]): number | null {
    let total = 0;
    let decided = false;
    for (const step of this.#steps) {
      const { weight } = step.term;
      if (weight === 0) continue;
      const score = scores[step.index] as Score;
      const value = countedValue(score);
      if (value === null && this.#undecided(step, scores)) return null;
      total += weight * (value ?? 0);
      // A term that a verdict turned off is worth 0. Were it null, a wrong answer would escape the baseline.
      decided ||= value !== null || this.#turnedOff(step, scores);
    }
    return decided || this.#hasObserved(scores) ? total : null;
  }

  /** Whether no term has a weight, and one was scored. */
  #hasObserved(scores: readonly Score[]): boolean {
    return this.terms.every(({ weight }) => weight === 0) && scores.some(({ status }) => status === "scored");
  }

  /** Whether the term, or one that it requires, failed with no fallback. */
  #undecided(step: Step, scores: readonly Score[]): boolean {
    const score = scores[step.index];
    if (score?.status === "failed") return score.fallback === undefined;
    const required = this.#steps.find(({ index }) => index === step.requires);
    return required !== undefined && this.#undecided(required, scores);
  }

  #turnedOff(step: Step, scores: readonly Score[]): boolean {
    if (step.unless !== undefined && isCorrect(scores[step.unless])) return true;
    const required = this.#steps.find(({ index }) => index === step.requires);
    if (required === undefined || isCorrect(scores[required.index])) return false;
    return countedValue(scores[required.index] as Score) !== null || this.#turnedOff(required, scores);
  }

  #schedule(term: TermSpec, waiting: string[]): number {
    const index = this.terms.indexOf(term);
    if (this.#steps.some((step) => step.index === index)) return index;
    const chain = [...waiting, term.name];
    if (waiting.includes(term.name)) throw new ConfigError(`terms wait for each other: ${chain.join(" → ")}`);
    const condition = (name: string | undefined): number | undefined => {
      if (name === undefined) return undefined;
      const other = this.terms.find((candidate) => candidate.name === name);
      if (other !== undefined) return this.#schedule(other, chain);
      const names = this.terms.map((known) => known.name);
      throw new ConfigError(`${term.name}: ${unknownName("term", name, names)}`);
    };
    this.#steps.push({ index, term, requires: condition(term.requires), unless: condition(term.unless) });
    return index;
  }
}

/** Whether a score says that the answer is right, or `null` if it does not say. */
export function verdictIn({ correct, value }: Scored): boolean | null {
  return correct === undefined ? value >= 1 : correct;
}

/** Whether a term meets another's condition. One that only shapes does so unless it gives a penalty. */
function isCorrect(score: Score | null | undefined): boolean {
  return score?.status === "scored" && (verdictIn(score) ?? score.value >= 0);
}

/** What a score counts for before its weight. */
export function countedValue(score: Score): number | null {
  if (score.status === "scored") return score.value;
  return score.status === "failed" ? (score.fallback ?? null) : null;
}

function unmetCondition({ term, requires, unless }: Step, scores: readonly (Score | null)[]): Score | undefined {
  if (requires !== undefined && !isCorrect(scores[requires])) {
    return { status: "skipped", explanation: `${term.requires} is not correct` };
  }
  if (unless !== undefined && isCorrect(scores[unless])) {
    return { status: "skipped", explanation: `${term.unless} is correct` };
  }
  return undefined;
}

function record({ index, term }: Step, score: Score, scores: Score[]): Score[] {
  const { fallback, correct_at } = term;
  scores[index] = score;
  if (score.status === "failed" && fallback !== undefined) scores[index] = { ...score, fallback };
  else if (correct_at !== undefined && score.status === "scored" && typeof score.correct !== "boolean") {
    scores[index] = { ...score, correct: score.value >= correct_at };
  }
  return scores;
}
