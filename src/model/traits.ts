import type { Numbers } from "../util/numbers.js";
import type { FinishReason } from "./finish-reason.js";
import { FINISH_REASONS, knownReason } from "./finish-reason.js";
import type { RolloutRecord } from "./rollout.js";
/** What the main thread knows of a rollout besides its scores, since it never parses one. */
export interface Traits {
  /** The input field that the estimator needs, if it needs one. */
  estimatorInput: number;
  finishReason: FinishReason;
  /** The completion's length, else `NO_TOKENS`. */
  tokens: number;
}

export const NO_TOKENS = -1;

export function traitsOf(rollout: RolloutRecord, estimatorInput: number): Traits {
  return {
    estimatorInput,
    finishReason: knownReason(rollout.finish_reason),
    tokens: rollout.completion_tokens ?? NO_TOKENS,
  };
}

/** Traits cross threads as numbers, in the same order in these two. */
export function packTraits({ estimatorInput, finishReason, tokens }: Traits, numbers: Numbers): void {
  numbers.put(estimatorInput);
  numbers.put(FINISH_REASONS.indexOf(finishReason));
  numbers.put(tokens);
}

export function unpackTraits(numbers: Numbers): Traits {
  return {
    estimatorInput: numbers.next(),
    finishReason: FINISH_REASONS[numbers.integer()] as FinishReason,
    tokens: numbers.next(),
  };
}
