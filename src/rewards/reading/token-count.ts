import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";

/** The completion's length in tokens. Guessing it from the text would be silently wrong. */
export function tokenCount({ completion_tokens }: Rollout): number {
  if (completion_tokens !== undefined) return completion_tokens;
  throw new RewardError("invalid", "no completion_tokens; name the field with --map completion_tokens=FIELD");
}
