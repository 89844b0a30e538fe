import * as z from "zod";
import { REASONING_TAGS } from "../math/extract/reasoning.js";
import type { RewardDetails } from "./define.js";

export const reasoningTags = z
  .array(z.tuple([z.string().min(2), z.string().min(2)]))
  .default(REASONING_TAGS)
  .describe("Pairs of opening and closing tags. What they enclose is not searched for an answer.");

export function noAnswer(explanation: string): RewardDetails {
  return { value: 0, explanation };
}

export const CUT_OFF = noAnswer("the reasoning is not closed");
