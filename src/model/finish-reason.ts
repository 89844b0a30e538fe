// Why a completion ended, as generators say it.

import type { Json } from "../util/json.js";
import { isObject } from "../util/json.js";

export const FINISH_REASONS = [
  "none",
  "stop",
  "length",
  "tool_calls",
  "content_filter",
  "repetition",
  "abort",
  "other",
] as const;

export type FinishReason = (typeof FINISH_REASONS)[number];

/** SGLang writes it as `{"type": "abort"}`. */
export function readFinishReason(value: Json | undefined): string | undefined {
  const reason = isObject(value) ? value.type : value;
  return typeof reason === "string" ? reason : undefined;
}

/** Finish reasons of a completion that the model did not end. The last two are Anthropic's. */
const CUT_OFF = new Set(["length", "repetition", "max_tokens", "model_context_window_exceeded"]);

export function isCutOff(reason: string | undefined): boolean {
  return reason !== undefined && CUT_OFF.has(reason);
}

export function knownReason(reason: string | undefined): FinishReason {
  if (reason === undefined) return "none";
  return FINISH_REASONS.find((known) => known === reason) ?? (isCutOff(reason) ? "length" : "other");
}
