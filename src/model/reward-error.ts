export const FAILURE_CODES = [
  "timeout",
  "crashed",
  "threw",
  "bad_result",
  "bad_reference",
  "invalid",
  "unavailable",
] as const;
export type FailureCode = (typeof FAILURE_CODES)[number];

// From the global registry, because a plug-in may bring its own copy of this module.
const REWARD_ERROR = Symbol.for("rollscore.reward-error");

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
