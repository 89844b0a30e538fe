import type { Member } from "../group.js";
import type { Length, LengthUnit } from "../shape.js";
import { Bins } from "./bins.js";
import type { Inspected } from "./inspect.js";
import { Running, WithinGroups } from "./moments.js";
import { type Cite, Sample } from "./sample.js";

export const LENGTH_UNITS = ["tokens", "characters"] as const satisfies LengthUnit[];

// Lengths span orders of magnitude, and may be 0.
const toScale = (length: number): number => Math.log2(length + 1);
const fromScale = (scaled: number): number => 2 ** scaled - 1;

/** Reward against length, in one unit. */
export class LengthTally {
  readonly unit: LengthUnit;
  measured = 0;
  readonly #bins = new Bins(24, 2 ** -6, () => new Running());
  readonly #within = new WithinGroups(2);
  readonly #longestWins = new Sample();
  readonly #shortestWins = new Sample();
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
      longest_wins: this.#longestWins.figure(this.#contests, cite),
      shortest_wins: this.#shortestWins.figure(this.#contests, cite),
    };
  }
}

function extremes(values: number[]): [least: number, most: number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}
