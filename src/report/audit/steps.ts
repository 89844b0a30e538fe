import { GROUP_KINDS, LENGTH_UNITS, type LengthUnit, SIGNS, type StepBin } from "../shape.js";
import { Bins } from "./bins.js";
import { type Inspected, signOf } from "./inspect.js";
import { effectOf } from "./length.js";
import { Running } from "./moments.js";
import { type Cite, mergeEach, recordOf } from "./sample.js";

const MAX_BINS = 48;

class StepTotals {
  rollouts = 0;
  readonly rewards = new Running();
  readonly verdicts = new Running();
  readonly lengths = recordOf(LENGTH_UNITS, () => new Running());
  readonly effects = recordOf(LENGTH_UNITS, () => new Running());
  readonly groups = recordOf(GROUP_KINDS, () => 0);
  readonly advantages = recordOf(SIGNS, () => 0);

  add({ members, grouped, kind, lengthEffects }: Inspected): void {
    this.rollouts += members.length;
    if (grouped) this.groups[kind]++;
    for (const unit of LENGTH_UNITS) if (lengthEffects[unit] !== undefined) this.effects[unit].add(lengthEffects[unit]);
    for (const { reward, advantage, correct, facts } of members) {
      if (correct !== null) this.verdicts.add(Number(correct));
      if (reward === null) continue;
      this.rewards.add(reward);
      if (advantage !== undefined) this.advantages[signOf(advantage)]++;
      for (const unit of LENGTH_UNITS) {
        const length = facts[unit];
        if (length !== undefined) this.lengths[unit].add(length);
      }
    }
  }

  merge(other: StepTotals): void {
    this.rollouts += other.rollouts;
    this.rewards.merge(other.rewards);
    this.verdicts.merge(other.verdicts);
    mergeEach(this.lengths, other.lengths);
    mergeEach(this.effects, other.effects);
    for (const kind of GROUP_KINDS) this.groups[kind] += other.groups[kind];
    for (const sign of SIGNS) this.advantages[sign] += other.advantages[sign];
  }
}

export class StepTally {
  readonly #bins = new Bins(MAX_BINS, 1, () => new StepTotals());

  add(group: Inspected): void {
    if (group.step !== undefined) this.#bins.add(group.step, group).add(group);
  }

  merge(other: StepTally): void {
    this.#bins.merge(other.#bins);
  }

  result(unit: LengthUnit | undefined, cite: Cite): StepBin[] | null {
    const bins = this.#bins.list(cite, ({ rollouts, rewards, verdicts, lengths, effects, groups, advantages }) => {
      const { count, mean, std, least, most } = rewards;
      return {
        count: rollouts,
        reward: count === 0 ? null : { count, mean, std, least, most },
        accuracy: verdicts.meanOrNull,
        mean_length: unit === undefined ? null : lengths[unit].meanOrNull,
        length_effect: unit === undefined ? null : effectOf(effects[unit]),
        groups,
        advantages,
      };
    });
    return bins.length === 0 ? null : bins;
  }
}
