// The terms of one task's rubric. What is stuck in one task may vary in another, so tasks are only added up at the end.

import { countedValue } from "../../model/term-result.js";
import { clip } from "../../util/errors.js";
import { sumOf } from "../../util/lists.js";
import { decidingScore, reasonOf } from "../group.js";
import type { Term } from "../shape.js";
import type { Inspected } from "./inspect.js";
import { Running, WithinGroups } from "./moments.js";
import { type Cite, Reasons, Sample } from "./sample.js";
import { contributions } from "./weights.js";

/** Fewer rollouts than this may well be all alike. */
const LEAST_TO_BE_STUCK = 8;

class TermTally {
  readonly name: string;
  readonly values = new Running();
  readonly failures = new Reasons();
  readonly varying = new Sample(3);
  readonly any = new Sample(2);
  skipped = 0;

  constructor(name: string) {
    this.name = name;
  }

  /** Returns what it counted for in each reward of the group. */
  add(group: Inspected): number[] {
    const counted: number[] = [];
    group.members.forEach(({ scores, reward }, seat) => {
      const score = scores[this.name];
      if (score?.status === "scored") this.values.add(score.value);
      else if (score?.status === "failed") this.failures.add(reasonOf(score) ?? "", group, seat);
      else this.skipped++;
      if (reward !== null) counted.push((score && countedValue(score)) ?? 0);
    });
    this.any.add(group);
    if (counted.some((value) => value !== counted[0])) this.varying.add(group);
    return counted;
  }

  merge(other: TermTally): void {
    this.values.merge(other.values);
    this.failures.merge(other.failures);
    this.varying.merge(other.varying);
    this.any.merge(other.any);
    this.skipped += other.skipped;
  }

  get rollouts(): number {
    return this.values.count + this.skipped + this.failures.all.count;
  }

  get isStuck(): boolean {
    const { count, least, most } = this.values;
    return count === 0 ? this.rollouts >= LEAST_TO_BE_STUCK : count >= LEAST_TO_BE_STUCK && least === most;
  }
}

export class RubricTally {
  readonly task: string | null;
  readonly terms: TermTally[];
  readonly within: WithinGroups;
  readonly weights: number[] | undefined;
  /** Only once the first term has named an answer does the lack of one mean anything. */
  namesAnswers = false;
  decided = 0;
  comparableGroups = 0;
  readonly noAnswer = new Reasons();

  constructor(task: string | null, names: string[], weights: number[] | undefined) {
    this.task = task;
    this.terms = names.map((name) => new TermTally(name));
    this.within = new WithinGroups(names.length + 1);
    this.weights = weights;
  }

  add(group: Inspected): void {
    const columns = this.terms.map((term) => term.add(group));
    if (!group.flat) this.within.add([...columns, group.scored.map((seat) => group.members[seat]?.reward as number)]);
    this.decided += group.decided;
    if (group.decided >= 2) this.comparableGroups++;
    group.members.forEach((member, seat) => {
      const score = decidingScore(member);
      if (score?.status !== "scored") return;
      if (score.answer !== undefined) this.namesAnswers = true;
      else if (!member.correct) this.noAnswer.add(score.explanation ?? "no reason given", group, seat);
    });
  }

  /** The other must have the same terms. */
  merge(other: RubricTally): void {
    for (const [at, term] of this.terms.entries()) term.merge(other.terms[at] as TermTally);
    this.within.merge(other.within);
    this.namesAnswers ||= other.namesAnswers;
    this.decided += other.decided;
    this.comparableGroups += other.comparableGroups;
    this.noAnswer.merge(other.noAnswer);
  }
}

/** Terms of the same name are taken together. */
export function termsOf(rubrics: RubricTally[], cite: Cite): Term[] {
  const total = sumOf(rubrics, ({ within, terms }) => within.at(terms.length, terms.length));
  const uses = rubrics.flatMap(({ task, terms, within, weights }) => {
    const parts = contributions(within, weights);
    return terms.map((tally, index) => ({ task, tally, decides: index === 0, part: parts?.[index] ?? Number.NaN }));
  });
  return [...new Set(uses.map(({ tally }) => tally.name))].map((name) => {
    const own = uses.filter(({ tally }) => tally.name === name);
    const values = own.reduce((all, { tally }) => all.merge(tally.values), new Running());
    const failures = own.reduce((all, { tally }) => all.merge(tally.failures), new Reasons());
    const varying = own.reduce((all, { tally }) => all.merge(tally.varying), new Sample(3));
    const share = sumOf(own, ({ part }) => part) / total;
    return {
      name: clip(name, 100),
      decides: own.some(({ decides }) => decides),
      scored: values.count,
      skipped: sumOf(own, ({ tally }) => tally.skipped),
      failed: failures.all.count,
      mean: values.meanOrNull,
      variance_share: Number.isFinite(share) ? share : null,
      stuck: own
        .filter(({ tally }) => tally.isStuck)
        .map(({ task, tally: { values, rollouts, any } }) => ({
          task,
          value: values.meanOrNull,
          rollouts: values.count || rollouts,
          examples: cite(any),
        })),
      failures: failures.commonest(cite),
      examples: cite(varying.count > 0 ? varying : (own[0]?.tally.any ?? varying)),
    };
  });
}
