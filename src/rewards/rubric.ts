import type { Score } from "../model/output.js";
import type { TermSpec } from "../model/plan.js";
import type { PartialScores } from "../model/term-result.js";
import { countedValue, verdictIn } from "../model/term-result.js";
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
  /** The indexes of the terms, in the order that they run. */
  readonly order: readonly number[];

  constructor(terms: readonly TermSpec[]) {
    this.terms = terms;
    for (const term of terms) this.#schedule(term, []);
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

  /**
   * The next term that is due a call, unless none is. On its way it skips the terms whose conditions are unmet, even if
   * they ran ahead. It passes over those marked `later`.
   */
  next(scores: PartialScores, later?: readonly boolean[]): number | undefined {
    for (const step of this.#steps) {
      if (later?.[step.index]) continue;
      const skipped = unmetCondition(step, scores);
      if (skipped !== undefined) scores[step.index] = skipped;
      else if (!scores[step.index]) return step.index;
    }
    return undefined;
  }

  /** Puts a term's score in its place, with its fallback or its verdict. */
  record(index: number, score: Score, scores: PartialScores): void {
    const { fallback, correct_at } = this.terms[index] as TermSpec;
    scores[index] = score;
    if (score.status === "failed" && fallback !== undefined) scores[index] = { ...score, fallback };
    else if (correct_at !== undefined && score.status === "scored" && typeof score.correct !== "boolean") {
      scores[index] = { ...score, correct: score.value >= correct_at };
    }
  }

  /** One score for each term. It makes no promise unless a term does: a promise costs more than a cheap reward. */
  score(run: RunTerm, scores: Score[] = new Array(this.terms.length)): Score[] | Promise<Score[]> {
    for (let index = this.next(scores); index !== undefined; index = this.next(scores)) {
      const score = run(index);
      if (score instanceof Promise) return this.#scoreAfter(index, score, run, scores);
      this.record(index, score, scores);
    }
    return scores;
  }

  async #scoreAfter(index: number, pending: Promise<Score>, run: RunTerm, scores: Score[]): Promise<Score[]> {
    this.record(index, await pending, scores);
    return this.score(run, scores);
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

/** Whether a term meets another's condition. One that only shapes does so unless it gives a penalty. */
function isCorrect(score: Score | null | undefined): boolean {
  return score?.status === "scored" && (verdictIn(score) ?? score.value >= 0);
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
