import type { RewardFunction } from "rollscore";

/** Pays for length, which is a mistake that the report should find. */
export const effort: RewardFunction = (_completion, _reference, { completion_tokens: tokens = 0 }) => tokens / 1024;
