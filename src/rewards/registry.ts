import { ConfigError } from "../util/errors.js";
import { unknownName } from "../util/validation.js";
import { exactMatch } from "./answers/exact-match.js";
import { gsm8k } from "./answers/gsm8k.js";
import { match } from "./answers/match.js";
import { math } from "./answers/math.js";
import { qa } from "./answers/qa.js";
import { wordle } from "./answers/wordle.js";
import { field } from "./basic/field.js";
import { unscored } from "./basic/unscored.js";
import { code } from "./code/code.js";
import { r2eGym } from "./code/r2e-gym/r2e-gym.js";
import type { AnyReward, Plugin } from "./define.js";
import { cosineLength } from "./format/cosine-length.js";
import { groupLength } from "./format/group-length.js";
import { ifeval } from "./format/ifeval/ifeval.js";
import { jsonSchema } from "./format/json-schema/json-schema.js";
import { overlong } from "./format/overlong.js";
import { regex } from "./format/regex.js";
import { repetition } from "./format/repetition.js";
import { thinkFormat } from "./format/think-format.js";
import { xmlFormat } from "./format/xml-format.js";
import { bcp } from "./judges/bcp.js";
import { checklist } from "./judges/checklist.js";
import { judge } from "./judges/judge.js";
import { pointwise } from "./judges/pointwise.js";
import { ranking } from "./judges/ranking.js";
import { rewardModel } from "./judges/reward-model.js";
import { toolCalls } from "./tools/tool-calls.js";
import { verlDapo } from "./verl/dapo.js";
import { verlGsm8k } from "./verl/gsm8k.js";
import { verlMath } from "./verl/math.js";

export const builtIns: readonly AnyReward[] = [
  math,
  gsm8k,
  match,
  exactMatch,
  field,
  wordle,
  qa,
  judge,
  checklist,
  ranking,
  rewardModel,
  pointwise,
  code,
  r2eGym,
  bcp,
  toolCalls,
  thinkFormat,
  xmlFormat,
  regex,
  jsonSchema,
  overlong,
  groupLength,
  cosineLength,
  repetition,
  ifeval,
  verlGsm8k,
  verlMath,
  verlDapo,
  unscored,
];

export class Registry {
  readonly #rewards = new Map<string, AnyReward>(builtIns.map((reward) => [reward.name, reward]));
  /** Plain exports by name, with their files. They may be mere helpers, so a clash is an error only if it is used. */
  readonly #exports = new Map<string, Map<Plugin, string>>();
  readonly #elsewhere: readonly string[];

  /** `elsewhere` are names that Python has. They are only suggested. */
  constructor(elsewhere: readonly string[] = []) {
    this.#elsewhere = elsewhere;
  }

  add(reward: AnyReward, file: string): void {
    const taken = this.#rewards.get(reward.name);
    if (taken !== undefined && taken !== reward) {
      throw new ConfigError(`${file} defines the reward "${reward.name}", but that name is taken`);
    }
    this.#rewards.set(reward.name, reward);
  }

  offer(name: string, plugin: Plugin, file: string): void {
    this.#exports.set(name, (this.#exports.get(name) ?? new Map()).set(plugin, file));
  }

  get(name: string): Plugin {
    const [defined, exported = new Map<Plugin, string>()] = [this.#rewards.get(name), this.#exports.get(name)];
    const [found, rival] = [...(defined === undefined ? [] : [defined]), ...exported.keys()];
    if (found === undefined) {
      throw new ConfigError(
        unknownName("reward", name, [...this.#rewards.keys(), ...this.#exports.keys(), ...this.#elsewhere]),
      );
    }
    if (rival === undefined) return found;
    throw new ConfigError(
      `more than one reward is called "${name}"; name its file, as in ${exported.get(rival)}:${name}`,
    );
  }

  list(): (Pick<AnyReward, "name" | "description"> & Partial<Pick<AnyReward, "options">>)[] {
    const exported = [...this.#exports].flatMap(([name, plugins]) =>
      [...plugins].map(([plugin, file]) => ({
        name,
        description: `From ${file}.`,
        options: (plugin as AnyReward).options,
      })),
    );
    return [...this.#rewards.values(), ...exported];
  }
}
