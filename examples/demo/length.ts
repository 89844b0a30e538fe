import type { RewardFunction } from "rollscore";

/** A penalty on completions past 1,024 tokens. It hangs on a marked one, to show a worker being replaced. */
export const length: RewardFunction = (completion, _reference, { completion_tokens: tokens = 0 }) => {
  while (completion.includes("(stuck)"));
  return { value: -Math.max(0, tokens - 1024) / 1024, correct: tokens <= 1024 };
};
