import { GROUP_KINDS, type Groups, type Signal } from "../shape.js";
import { Bins } from "./bins.js";
import { type Inspected, signOf } from "./inspect.js";
import { Running } from "./moments.js";
import { PassAtK } from "./pass-at-k.js";
import { type Cite, mergeEach, recordOf, Sample, samples } from "./sample.js";

/** Rewards, advantages and the kinds of group. */
export class SignalTally {
  rollouts = 0;
  #decided = 0;
  #groups = 0;
  #withAdvantage = 0;
  readonly #unscored = new Sample();
  readonly #right = new Sample(2);
  readonly #noSignal = new Sample();
  readonly #zero = new Sample(2);
  readonly #kinds = samples(GROUP_KINDS);
  readonly #mean = new Running();
  readonly #rewards = Bins.plain();
  readonly #advantages = Bins.plain();
  readonly #passAtK = new PassAtK();

  add(group: Inspected): void {
    this.rollouts += group.members.length;
    this.#decided += group.decided;
    group.members.forEach(({ reward, advantage, correct }, seat) => {
      if (correct) this.#right.add(group, seat);
      if (reward === null) {
        this.#unscored.add(group, seat);
        return;
      }
      this.#mean.add(reward);
      this.#rewards.add(reward, group, seat);
      if (advantage === undefined) return;
      this.#withAdvantage++;
      if (signOf(advantage) === "zero") this.#zero.add(group, seat);
      else this.#advantages.add(advantage, group, seat);
    });
    if (!group.grouped) return;
    this.#groups++;
    this.#kinds[group.kind].add(group);
    this.#passAtK.add(group.decided, group.right);
    if (group.members.every(({ advantage = 0 }) => signOf(advantage) === "zero")) this.#noSignal.add(group);
  }

  merge(other: SignalTally): void {
    this.rollouts += other.rollouts;
    this.#decided += other.#decided;
    this.#groups += other.#groups;
    this.#withAdvantage += other.#withAdvantage;
    this.#unscored.merge(other.#unscored);
    this.#right.merge(other.#right);
    this.#noSignal.merge(other.#noSignal);
    this.#zero.merge(other.#zero);
    mergeEach(this.#kinds, other.#kinds);
    this.#mean.merge(other.#mean);
    this.#rewards.merge(other.#rewards);
    this.#advantages.merge(other.#advantages);
    this.#passAtK.merge(other.#passAtK);
  }

  result(cite: Cite, citeBin: Cite): Omit<Signal, "steps"> {
    return {
      rollouts: this.rollouts,
      unscored: this.#unscored.figure(this.rollouts, cite),
      right: this.#right.figure(this.#decided, cite),
      mean_reward: this.#mean.meanOrNull,
      rewards: this.#rewards.list(citeBin, () => ({})),
      groups: this.#groups === 0 ? null : this.#groupResult(cite, citeBin),
    };
  }

  #groupResult(cite: Cite, citeBin: Cite): Groups {
    return {
      count: this.#groups,
      kinds: recordOf(GROUP_KINDS, (kind) => this.#kinds[kind].figure(this.#groups, cite)),
      no_signal: this.#noSignal.figure(this.#groups, cite),
      zero_advantage: this.#zero.figure(this.#withAdvantage, cite),
      advantages: this.#advantages.list(citeBin, () => ({})),
      pass_at_k: this.#passAtK.list(),
    };
  }
}
