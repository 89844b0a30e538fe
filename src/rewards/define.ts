import * as z from "zod";
import type { Json } from "../core/json.js";
import type { FailureCode, Rollout } from "../core/records.js";

export interface RewardDetails {
  /** `null` skips the rollout. */
  value: number | boolean | null;
  /** Defaults to `value > 0`. */
  correct?: boolean | undefined;
  answer?: string | undefined;
  explanation?: string | undefined;
  metrics?: Record<string, number> | undefined;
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

export interface RewardDefinition<Options extends z.ZodObject = z.ZodObject> {
  name: string;
  description?: string;
  scope?: "rollout";
  /** Checked at start-up, and listed by `rollscore rewards` with each option's `.describe()`. */
  options?: Options;
  score(...args: Parameters<RewardFunction<z.output<Options>>>): ReturnType<RewardFunction>;
}

export interface Reward<Options extends z.ZodObject = z.ZodObject> extends RewardDefinition<Options> {
  options: Options;
}

// Symbols from the global registry, because a plug-in may bring its own copy of this module.
const REWARD = Symbol.for("rollscore.reward");
const REWARD_ERROR = Symbol.for("rollscore.reward-error");

/**
 * Defines a reward function. Export the result from a plug-in to register it.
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
): Reward<Options> {
  const { name, scope = "rollout", options = z.object({}), score } = definition;
  if (typeof name !== "string" || name === "") throw new TypeError("defineReward needs a name");
  if (typeof score !== "function") throw new TypeError(`reward "${name}" needs a score function`);
  if (scope !== "rollout") throw new TypeError(`reward "${name}": the only scope is "rollout", not "${scope}"`);
  if (options.shape === undefined) throw new TypeError(`reward "${name}": options must be a z.object({ … })`);
  return Object.assign({ ...definition, options: options as Options }, { [REWARD]: true });
}

export function isReward(value: unknown): value is Reward {
  return typeof value === "object" && value !== null && REWARD in value;
}

/** Thrown by a reward function that cannot decide, to fail the score with a code of its choice. */
export class RewardError extends Error {
  override name = "RewardError";
  readonly [REWARD_ERROR] = true;
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function isRewardError(value: unknown): value is RewardError {
  return typeof value === "object" && value !== null && REWARD_ERROR in value;
}
