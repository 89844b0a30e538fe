import type { ClosedBy } from "../model/closing.js";
import type { FinishReason } from "../model/finish-reason.js";
import type { FinishedGroup } from "../model/group.js";
import type { ScoredRollout } from "../model/scored.js";
import type { Outcome, TermResult } from "../model/term-result.js";
import { verdictOf } from "../model/term-result.js";
import { NO_TOKENS } from "../model/traits.js";
import { now } from "../util/time.js";
import type { CallTally } from "./call-tally.js";
import { Counts, Histogram, SignedTotal } from "./totals.js";

export const SPREADS = ["varied", "flat_correct", "flat_wrong", "flat_other", "too_few"] as const;
type Spread = (typeof SPREADS)[number];

const DEVIATION_BUCKETS = [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2, 5];
const ADVANTAGE_BUCKETS = [0, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10];
const TOKEN_BUCKETS = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768, 65_536, 131_072];
const FILL_BUCKETS = [0.01, 0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800];
const LAG_BUCKETS = [5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** What the tallies of all tasks share. */
export interface Counting {
  rewardBuckets: readonly number[];
  calls: ReadonlyMap<string, CallTally>;
}

export class TermTally {
  readonly outcomes = new Counts<Outcome>();
  readonly values = new SignedTotal();
  /** The first message for each way in which it has failed. */
  readonly failures = new Map<Outcome, string>();
  /** How often a value differed from the one before it. A term that is stuck makes none. */
  changes = 0;
  count = 0;
  last = Number.NaN;

  addValue(value: number): void {
    this.values.add(value);
    if (this.count++ > 0 && value !== this.last) this.changes++;
    this.last = value;
  }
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
  readonly tokens = new Histogram(TOKEN_BUCKETS);
  readonly fills = new Histogram(FILL_BUCKETS);
  readonly lags = new Histogram(LAG_BUCKETS);
  unscored = 0;
  correct = 0;
  incorrect = 0;
  readonly #calls: Counting["calls"];

  constructor({ rewardBuckets, calls }: Counting) {
    this.#calls = calls;
    this.rewards = new Histogram(rewardBuckets);
  }

  /** `names` are the terms of the rubric that scored these rollouts. */
  addScored(rollouts: readonly ScoredRollout[], names: readonly string[]): void {
    for (const { reward, terms, traits } of rollouts) {
      const { finishReason, tokens } = traits;
      this.received.add(finishReason);
      if (tokens !== NO_TOKENS) this.tokens.observe(tokens);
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
    this.fills.observe(Math.max(group.closedAt - group.firstAt, 0) / 1000);
    this.lags.observe(Math.max(now() - group.closedAt, 0) / 1000);
    if (scored >= 2) this.deviations.observe(group.std ?? 0);
    for (let index = 0; index < group.members.length; index++) {
      if (group.members[index]?.reward !== null) this.advantages.observe(Math.abs(group.advantages[index] as number));
    }
  }

  #addTerm(rollouts: readonly ScoredRollout[], index: number, name: string): void {
    const tally = this.terms.get(name) ?? new TermTally();
    this.terms.set(name, tally);
    const calls = this.#calls.get(name) as CallTally;
    for (const rollout of rollouts) {
      const { outcome, value, timing } = rollout.terms[index] as TermResult;
      tally.outcomes.add(outcome);
      if (timing !== undefined) calls.time(timing);
      if (outcome === "correct" || outcome === "incorrect" || outcome === "shaped") tally.addValue(value ?? 0);
      else if (outcome !== "skipped") {
        calls.failures.add(outcome);
        const score = tally.failures.has(outcome) ? undefined : rollout.scores()[name];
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
