import { type FinishedGroup, type FinishReason, type Outcome, type ScoredRollout, verdictOf } from "../core/batch.js";
import type { ClosedBy } from "../core/records.js";
import { scoresOf } from "../core/row.js";
import { Counts, Histogram, SignedTotal } from "./totals.js";

export const SPREADS = ["varied", "flat_correct", "flat_wrong", "flat_other", "too_few"] as const;
export type Spread = (typeof SPREADS)[number];

const DEVIATION_BUCKETS = [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2, 5];
const ADVANTAGE_BUCKETS = [0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10];

export class TermTally {
  readonly outcomes = new Counts<Outcome>();
  readonly values = new SignedTotal();
  /** The first message for each way in which it has failed. */
  readonly failures = new Map<Outcome, string>();
}

/** The running totals of one task. */
export class TaskTally {
  readonly received = new Counts<FinishReason>();
  readonly terms = new Map<string, TermTally>();
  readonly groups = new Map<ClosedBy, Counts<Spread>>();
  readonly emitted = { scored: 0, unscored: 0 };
  readonly rewardTotal = new SignedTotal();
  readonly rewards: Histogram;
  readonly deviations = new Histogram(DEVIATION_BUCKETS);
  readonly advantages = new Histogram(ADVANTAGE_BUCKETS);
  unscored = 0;
  correct = 0;
  incorrect = 0;

  constructor(rewardBuckets: readonly number[]) {
    this.rewards = new Histogram(rewardBuckets);
  }

  /** `names` are the terms of the rubric that scored these rollouts. */
  addScored(rollouts: readonly ScoredRollout[], names: readonly string[]): void {
    for (const { reward, terms, finishReason } of rollouts) {
      this.received.add(finishReason);
      const verdict = verdictOf(terms[0]);
      if (verdict === true) this.correct++;
      else if (verdict === false) this.incorrect++;
      if (reward === null) this.unscored++;
      else {
        this.rewards.observe(reward);
        this.rewardTotal.add(reward);
      }
    }
    for (const [index, name] of names.entries()) this.#addTerm(rollouts, index, name);
  }

  addGroup(group: FinishedGroup, emitted: boolean): void {
    let scored = 0;
    for (const { reward } of group.members) if (reward !== null) scored++;
    if (emitted) {
      this.emitted.scored += scored;
      this.emitted.unscored += group.members.length - scored;
    }
    if (group.advantages === undefined || group.late) return;

    let spreads = this.groups.get(group.closedBy);
    if (spreads === undefined) {
      spreads = new Counts();
      this.groups.set(group.closedBy, spreads);
    }
    spreads.add(spreadOf(group, scored));
    if (scored >= 2) this.deviations.observe(group.std ?? 0);
    for (let index = 0; index < group.members.length; index++) {
      if (group.members[index]?.reward !== null) this.advantages.observe(Math.abs(group.advantages[index] as number));
    }
  }

  #addTerm(rollouts: readonly ScoredRollout[], index: number, name: string): void {
    const tally = this.terms.get(name) ?? new TermTally();
    this.terms.set(name, tally);
    for (const rollout of rollouts) {
      const { outcome = "skipped", value = null } = rollout.terms[index] ?? {};
      tally.outcomes.add(outcome);
      if (outcome === "correct" || outcome === "incorrect") tally.values.add(value ?? 0);
      else if (outcome !== "skipped" && !tally.failures.has(outcome)) {
        const score = scoresOf(rollout)[name];
        if (score?.status === "failed") tally.failures.set(outcome, score.message);
      }
    }
  }
}

function spreadOf({ flat, members }: FinishedGroup, scored: number): Spread {
  if (scored < 2) return "too_few";
  if (!flat) return "varied";
  const all = (verdict: boolean) =>
    members.every(({ reward, terms }) => reward === null || verdictOf(terms[0]) === verdict);
  if (all(true)) return "flat_correct";
  return all(false) ? "flat_wrong" : "flat_other";
}
