import * as z from "zod";
import type { Rollout } from "../../model/rollout.js";
import type { ReasoningTags } from "../../transcript/markers.js";
import { transcriptOf } from "../../transcript/rollout.js";
import type { ParsedTranscript } from "../../transcript/transcript.js";
import type { RewardDetails } from "../define.js";

export const reasoningTags = z
  .array(z.tuple([z.string().min(2), z.string().min(2)]))
  .optional()
  .describe("Pairs of opening and closing tags of reasoning, in the place of every model family's own.");

interface TagOption {
  reasoning_tags?: ReasoningTags | undefined;
}

export function transcriptFor(rollout: Rollout, { reasoning_tags }: TagOption): ParsedTranscript {
  return transcriptOf(rollout, reasoning_tags && { reasoning_tags });
}

export function noAnswer(explanation: string): RewardDetails {
  return { value: 0, explanation };
}

export const UNCLOSED = "the reasoning is not closed";
