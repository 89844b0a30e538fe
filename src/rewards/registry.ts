import { ConfigError } from "../core/errors.js";
import { unknownName } from "../core/validation.js";
import type { Reward } from "./define.js";
import { exactMatch } from "./exact-match.js";
import { field } from "./field.js";
import { gsm8k } from "./gsm8k.js";
import { match } from "./match.js";
import { math } from "./math.js";
import { wordle } from "./wordle.js";

export const builtIns: readonly Reward[] = [math, gsm8k, match, exactMatch, field, wordle];

export class Registry {
  readonly #rewards = new Map(builtIns.map((reward) => [reward.name, reward]));

  add(reward: Reward, file: string): void {
    const taken = this.#rewards.get(reward.name);
    if (taken !== undefined && taken !== reward) {
      throw new ConfigError(`${file} defines the reward "${reward.name}", but that name is taken`);
    }
    this.#rewards.set(reward.name, reward);
  }

  get(name: string): Reward {
    const reward = this.#rewards.get(name);
    if (reward === undefined) throw new ConfigError(unknownName("reward", name, [...this.#rewards.keys()]));
    return reward;
  }

  list(): Reward[] {
    return [...this.#rewards.values()];
  }
}
