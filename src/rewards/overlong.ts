import * as z from "zod";
import { defineReward, RewardError } from "./define.js";

export const overlong = defineReward({
  name: "overlong",
  description: "A penalty that grows over the last tokens before a limit. It needs completion_tokens.",
  options: z
    .object({
      max_tokens: z.int().min(1).describe("Where the penalty is full."),
      buffer: z.int().min(1).describe("How many tokens before that it begins."),
      penalty: z.number().min(0).default(1).describe("Its full size."),
      clamp: z.boolean().default(true).describe("Whether it stops growing there. verl's does not."),
    })
    .refine(({ max_tokens, buffer }) => buffer <= max_tokens, "buffer cannot be more than max_tokens"),
  score(_completion, _reference, { completion_tokens: tokens }, { max_tokens, buffer, penalty, clamp }) {
    if (tokens === undefined) {
      throw new RewardError("invalid", "no completion_tokens; name the field with --map completion_tokens=FIELD");
    }
    const share = (tokens - (max_tokens - buffer)) / buffer;
    return share <= 0 ? { value: 0, correct: true } : -penalty * (clamp ? Math.min(share, 1) : share);
  },
});
