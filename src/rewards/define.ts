import * as z from "zod";
import type { JudgeSettings } from "../judge/settings.js";
import { SCOPES, type Scope } from "../model/plan.js";
import type { Rollout } from "../model/rollout.js";
import type { SandboxUse } from "../sandbox/settings.js";
import type { Json } from "../util/json.js";

export interface RewardDetails {
  /** `null` skips the rollout. */
  value: number | boolean | null;
  /** Defaults to whether the value is at least the term's `correct_at`, which is 1. */
  correct?: boolean | undefined;
  /** Set for a penalty or a bonus that says nothing of whether the answer is right. */
  shaping?: boolean | undefined;
  answer?: string | undefined;
  explanation?: string | undefined;
  metrics?: Record<string, number> | undefined;
  /** A reward for each turn. The row keeps it, and it counts for nothing in the value. */
  turns?: number[] | undefined;
  /** The steps behind the verdict, by name. It is called only by `rollscore explain`, so it may be slow. */
  trace?: (() => Record<string, string>) | undefined;
}

/** `null` means that the function does not apply to this rollout. */
export type RewardResult = number | boolean | null | RewardDetails;

export type RewardFunction<Options = Record<string, unknown>> = (
  completion: string,
  reference: Json | undefined,
  rollout: Rollout,
  options: Options,
) => RewardResult | Promise<RewardResult>;

/** Scores a batch or a group. Each list has one item for each rollout, and so must the result. */
export type ListRewardFunction<Options = Record<string, unknown>> = (
  completions: string[],
  references: (Json | undefined)[],
  rollouts: Rollout[],
  options: Options,
) => ListResult | Promise<ListResult>;

/** An item that rejects fails only its own rollout. */
type ListResult = (RewardResult | Promise<RewardResult>)[];

interface Described<Options extends z.ZodObject> {
  name: string;
  description?: string;
  /** Checked at start-up, and listed by `rollscore rewards` with each option's `.describe()`. */
  options?: Options;
  /** The judge that it asks under these options, if any. Its limits are then known from the start. */
  judge?(options: z.output<Options>): JudgeSettings | undefined;
  /** @internal The sandbox that a built-in runs in, which is then tried at start-up. */
  sandbox?(options: z.output<Options>): SandboxUse;
}

interface RewardDefinition<Options extends z.ZodObject = z.ZodObject> extends Described<Options> {
  scope?: "rollout";
  score(...args: Parameters<RewardFunction<z.output<Options>>>): ReturnType<RewardFunction>;
}

interface ListRewardDefinition<Options extends z.ZodObject = z.ZodObject> extends Described<Options> {
  scope: "batch" | "group";
  score(...args: Parameters<ListRewardFunction<z.output<Options>>>): ReturnType<ListRewardFunction>;
}

export interface Reward<Options extends z.ZodObject = z.ZodObject> extends RewardDefinition<Options> {
  options: Options;
}

export interface ListReward<Options extends z.ZodObject = z.ZodObject> extends ListRewardDefinition<Options> {
  options: Options;
}

export type AnyReward = Reward | ListReward;

/** Constructed with its options, once wherever it runs. */
interface RewardClass {
  new (options: Record<string, unknown>): { score: RewardFunction | ListRewardFunction };
  prototype: { score: RewardFunction | ListRewardFunction };
  scope?: Scope;
  options?: z.ZodObject;
}

/** What a module may offer as a reward. */
export type Plugin = AnyReward | RewardClass | RewardFunction;

// Symbols from the global registry, because a plug-in may bring its own copy of this module.
const REWARD = Symbol.for("rollscore.reward");
const DEFINED = Symbol.for("rollscore.defined");

/**
 * Defines a reward function. In a plug-in, that registers it.
 *
 * @example
 * export const short = defineReward({
 *   name: "short",
 *   options: z.object({ limit: z.int().default(200) }),
 *   score: (completion, _reference, _rollout, { limit }) => completion.length <= limit,
 * });
 */
export function defineReward<Options extends z.ZodObject = z.ZodObject>(
  definition: RewardDefinition<Options>,
): Reward<Options>;
export function defineReward<Options extends z.ZodObject = z.ZodObject>(
  definition: ListRewardDefinition<Options>,
): ListReward<Options>;
export function defineReward(definition: RewardDefinition | ListRewardDefinition): AnyReward {
  const { name, scope = "rollout", options = z.object({}), score } = definition;
  if (typeof name !== "string" || name === "") throw new TypeError("defineReward needs a name");
  if (typeof score !== "function") throw new TypeError(`reward "${name}" needs a score function`);
  if (!SCOPES.includes(scope)) throw new TypeError(`reward "${name}": scope must be one of ${SCOPES.join(", ")}`);
  if (options.shape === undefined) throw new TypeError(`reward "${name}": options must be a z.object({ … })`);
  const reward = Object.assign({ ...definition, scope, options } as AnyReward, { [REWARD]: true });
  definedRewards().push(reward);
  return reward;
}

/** Every reward defined on this thread so far. */
export function definedRewards(): AnyReward[] {
  const shared = globalThis as { [DEFINED]?: AnyReward[] };
  shared[DEFINED] ??= [];
  return shared[DEFINED];
}

export function isReward(value: unknown): value is AnyReward {
  return typeof value === "object" && value !== null && REWARD in value;
}

export function isRewardClass(value: Plugin): value is RewardClass {
  return typeof value === "function" && typeof value.prototype?.score === "function";
}
