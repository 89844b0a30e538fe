import type { Member } from "../group.js";
import type { Length, LengthEffect, LengthUnit } from "../shape.js";
import { Bins } from "./bins.js";
import type { Inspected } from "./inspect.js";
import { Running, WithinGroups } from "./moments.js";
import { type Cite, Sample } from "./sample.js";

// Lengths span orders of magnitude, and may be 0.
const toScale = (length: number): number => Math.log2(length + 1);
const fromScale = (scaled: number): number => 2 ** scaled - 1;

/** Reward against length, in one unit. */
export class LengthTally {
  readonly unit: LengthUnit;
  measured = 0;
  readonly #bins = new Bins(24, 2 ** -6, () => new Running());
  readonly #within = new WithinGroups(2);
  readonly #longestWins = new Sample(undefined, true);
  readonly #shortestWins = new Sample(undefined, true);
  readonly #effects = new Running();
  #contests = 0;

  constructor(unit: LengthUnit) {
    this.unit = unit;
  }

  add(group: Inspected): void {
    const [seats, lengths, rewards]: [number[], number[], number[]] = [[], [], []];
    for (const seat of group.scored) {
      const { facts, reward } = group.members[seat] as Member;
      const length = facts[this.unit];
      if (length === undefined || reward === null) continue;
      this.#bins.add(toScale(length), group, seat).add(reward);
      seats.push(seat);
      lengths.push(length);
      rewards.push(reward);
    }
    this.measured += seats.length;
    const effect = group.lengthEffects[this.unit];
    if (effect !== undefined) this.#effects.add(effect);
    if (group.flat || seats.length < 2) return;
    this.#within.add([lengths, rewards]);

    const [shortest, longest] = extremes(lengths);
    if (shortest === longest) return;
    const [, best] = extremes(rewards);
    this.#contests++;
    // Where several share the length, all must have the top reward, so that their order does not matter.
    const wins = (length: number): boolean => lengths.every((other, at) => other !== length || rewards[at] === best);
    if (wins(longest)) this.#longestWins.add(group, seats[lengths.indexOf(longest)]);
    if (wins(shortest)) this.#shortestWins.add(group, seats[lengths.indexOf(shortest)]);
  }

  merge(other: LengthTally): void {
    this.measured += other.measured;
    this.#contests += other.#contests;
    this.#bins.merge(other.#bins);
    this.#within.merge(other.#within);
    this.#effects.merge(other.#effects);
    this.#longestWins.merge(other.#longestWins);
    this.#shortestWins.merge(other.#shortestWins);
  }

  result(cite: Cite, citeBin: Cite): Length {
    const spread = Math.sqrt(this.#within.at(0, 0)) * Math.sqrt(this.#within.at(1, 1));
    return {
      unit: this.unit,
      bins: this.#bins.list(citeBin, (rewards, { from, to, least, most }) => ({
        from: fromScale(from),
        to: fromScale(to),
        least: Math.round(fromScale(least)),
        most: Math.round(fromScale(most)),
        mean_reward: rewards.mean,
      })),
      correlation: spread > 0 ? this.#within.at(0, 1) / spread : null,
      effect: effectOf(this.#effects),
      longest_wins: this.#longestWins.figure(this.#contests, cite),
      shortest_wins: this.#shortestWins.figure(this.#contests, cite),
    };
  }
}

export function effectOf({ count, mean, std }: Running): LengthEffect | null {
  return count === 0 ? null : { groups: count, mean, std };
}

function extremes(values: number[]): [least: number, most: number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}
