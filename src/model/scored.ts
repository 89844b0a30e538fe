import { copyOf } from "../util/json-writer.js";
import type { FinishReason } from "./finish-reason.js";
import { FAILURE_CODES } from "./rollout.js";

export const OUTCOMES = ["correct", "incorrect", "shaped", "skipped", ...FAILURE_CODES] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface TermResult {
  outcome: Outcome;
  /** What the term counted for before its weight: its value, its fallback, or null. */
  value: number | null;
  /** Absent unless the plan is timed and the term was called. */
  timing?: Timing | undefined;
}

/** In milliseconds. */
export interface Timing {
  /** From the batch's arrival to the start of the call. */
  waited: number;
  took: number;
}

export const NO_TOKENS = -1;

export interface ScoredRollout {
  reward: number | null;
  /** In the order of the rubric. */
  terms: TermResult[];
  /** The input field that the estimator needs, if it needs one. */
  estimatorInput: number;
  finishReason: FinishReason;
  /** The completion's length, else `NO_TOKENS`. */
  tokens: number;
  /** Some of its terms are still to run in other processes, and its bytes are a draft and not yet a row. */
  partial: boolean;
  /** From `start` to `end`, the row as JSON, less what only its group can tell, which belongs at `gap`. */
  bytes: DataView;
  start: number;
  gap: number;
  end: number;
}

/** True or false where the term decided, and null where it did not. */
export function verdictOf(term: TermResult | undefined): boolean | null {
  if (term?.outcome === "correct") return true;
  return term?.outcome === "incorrect" ? false : null;
}

/** Copies a row out of the buffer that it shares with its batch, so that keeping it keeps nothing else. */
export function withOwnBytes(rollout: ScoredRollout): ScoredRollout {
  const { reward, terms, estimatorInput, finishReason, tokens, partial, bytes, start, gap, end } = rollout;
  const own = copyOf(bytes, start, end);
  return {
    reward,
    terms,
    estimatorInput,
    finishReason,
    tokens,
    partial,
    bytes: own,
    start: 0,
    gap: gap - start,
    end: end - start,
  };
}
