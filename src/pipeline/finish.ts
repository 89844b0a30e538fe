// Gives groups their advantages.

import type { Members, Scaling, Turn } from "../advantages/estimator.js";
import { TOKENS } from "../advantages/estimator.js";
import { moments } from "../advantages/statistics.js";
import type { Settings } from "../config/settings.js";
import { type CollectedGroup, type FinishedGroup, passRateOf, placesAsGiven } from "../model/group.js";
import { stepOf } from "../model/group-key.js";
import type { RubricSpec } from "../model/plan.js";
import type { ScoredRollout } from "../model/scored.js";
import { attemptsIn, lastOf } from "../model/trajectory.js";
import type { Drop } from "../telemetry/tally.js";
import { groupBy, sumOf } from "../util/lists.js";

const UNSCALED: Scaling = { mean: 0, deviation: 1 };

/** For an estimator that needs whole steps, these must be all the groups of theirs. */
export function finishGroups(groups: CollectedGroup[], settings: Settings): FinishedGroup[] {
  const { scalingOfStep } = settings;
  const gathered = groups.map((group) => new Attempts(group, settings));
  if (scalingOfStep === undefined) return gathered.map((attempts) => attempts.finish(UNSCALED));
  const steps = groupBy(gathered, ({ group }) => stepOf(group.key));
  const scalings = new Map([...steps].map(([step, all]) => [step, scalingOfStep(all.map(({ scored }) => scored))]));
  return gathered.map((attempts) => attempts.finish(scalings.get(stepOf(attempts.group.key)) as Scaling));
}

/** A group's attempts. Those that are unscored stay out of the baseline and get 0. */
class Attempts {
  readonly group: CollectedGroup;
  readonly scored: Members;
  readonly #settings: Settings;
  /** The indexes of each attempt's rows, unless each member is an attempt. */
  readonly #rows: number[][] | undefined;

  constructor(group: CollectedGroup, settings: Settings) {
    const { members, segments } = group;
    this.group = group;
    this.#settings = settings;
    this.#rows = segments && attemptsIn(segments, members.length);
    const rewards: number[] = [];
    for (const { reward } of this.#rows?.map((rows) => this.#finalOf(rows)) ?? members) {
      if (reward !== null) rewards.push(reward);
    }
    const { mean, std, flat } = moments(rewards);
    const [inputs, terms, turns] = [() => this.#inputs(), () => this.#terms(), () => this.#turns()];
    this.scored = { rewards, mean, std, flat, inputs, terms, turns };
  }

  finish(scaling: Scaling): FinishedGroup {
    const { rewards, flat, mean, std } = this.scored;
    const any = rewards.length > 0;
    const advantages = this.#advantages(scaling);
    const finished = Object.assign(this.group, { flat, mean: any ? mean : null, std: any ? std : null, advantages });
    return this.#rows === undefined ? finished : Object.assign(finished, this.#placing(this.#rows));
  }

  #advantages({ mean, deviation }: Scaling): number[] | undefined {
    const { estimator, estimatorOptions } = this.#settings;
    if (estimator === undefined) return undefined;
    const { scored, group } = this;
    const advantages = group.members.map(() => 0);
    if (group.late || scored.rewards.length === 0 || (scored.flat && !estimator.outsideBaseline)) return advantages;
    const estimates = estimator.estimate(scored, estimatorOptions);
    const byTurn = estimator.byTurn?.(scored, estimatorOptions);
    if (this.#rows === undefined && byTurn === undefined) {
      let at = 0;
      return group.members.map(({ reward }) =>
        reward === null ? 0 : ((estimates[at++] as number) - mean) / deviation,
      );
    }
    for (const [at, rows] of this.#scoredRows().entries()) {
      const advantage = ((estimates[at] as number) - mean) / deviation;
      for (const [turn, index] of rows.entries()) advantages[index] = advantage + (byTurn?.[at]?.[turn] ?? 0);
    }
    return advantages;
  }

  #placing(attempts: number[][]): Pick<FinishedGroup, "finals" | "places"> {
    const { members, segments = [], late } = this.group;
    const places = placesAsGiven(segments, members);
    // Such a row is alone, and is an attempt unless it says that it is not the last.
    if (late || this.#settings.estimator === undefined) {
      return { places, finals: attempts.map(lastOf).filter((index) => segments[index]?.last !== false) };
    }
    for (const rows of attempts) {
      for (const [turn, index] of rows.entries()) {
        const place = places[index];
        if (place === undefined) continue;
        place.turn ??= turn;
        place.last = index === lastOf(rows) && place.last !== false;
        place.final = this.#finalOf(rows);
      }
    }
    return { places, finals: attempts.map(lastOf) };
  }

  #finalOf(rows: number[]): ScoredRollout {
    return this.group.members[lastOf(rows)] as ScoredRollout;
  }

  #scoredRows(): number[][] {
    const attempts = this.#rows ?? this.group.members.map((_, index) => [index]);
    return attempts.filter((rows) => this.#finalOf(rows).reward !== null);
  }

  #inputs(): number[] {
    const inputAt = (index: number): number => (this.group.members[index] as ScoredRollout).traits.estimatorInput;
    const isSum = this.#settings.estimator?.input === TOKENS;
    return this.#scoredRows().map((rows) => (isSum ? sumOf(rows, inputAt) : inputAt(lastOf(rows))));
  }

  #terms(): ReturnType<Members["terms"]> {
    const finals = this.#scoredRows().map((rows) => this.#finalOf(rows));
    return (this.#settings.plan.rubrics[this.group.route.rubric] as RubricSpec).terms.map(({ weight }, index) => ({
      weight,
      values: finals.map(({ terms }) => terms[index]?.value ?? null),
    }));
  }

  #turns(): Turn[][] {
    const { segments } = this.group;
    const turnAt = (index: number): Turn => ({
      reward: segments?.[index]?.turnReward,
      state: segments?.[index]?.state,
    });
    return this.#scoredRows().map((rows) => rows.map(turnAt));
  }
}

/** Why the output leaves a group out, if it does. */
export function dropOf(group: FinishedGroup, { drop_flat, pass_rate }: Settings["output"]): Drop | undefined {
  if (drop_flat && group.flat) return "flat";
  if (pass_rate === undefined) return undefined;
  const rate = passRateOf(group);
  return pass_rate[0] < rate && rate < pass_rate[1] ? undefined : "pass_rate";
}
