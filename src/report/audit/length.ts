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
    const best = rewards[extremes(rewards)[1]];
    this.#contests++;
    if (rewards[longest] === best) this.#longestWins.add(group, seats[longest]);
    if (rewards[shortest] === best) this.#shortestWins.add(group, seats[shortest]);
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

/** Where the least value is, and the greatest. */
function extremes(values: number[]): [least: number, most: number] {
  let [least, most] = [0, 0];
  values.forEach((value, at) => {
    if (value < (values[least] as number)) least = at;
    if (value > (values[most] as number)) most = at;
  });
  return [least, most];
}
