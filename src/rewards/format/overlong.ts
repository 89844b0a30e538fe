import * as z from "zod";
import { defineReward } from "../define.js";
import { tokenCount } from "../reading/token-count.js";

export const overlong = defineReward({
  name: "overlong",
  description: "A penalty that grows over the last tokens before a limit. It needs completion_tokens.",
  options: z
    .object({
      max_tokens: z.int().min(1).describe("Where the penalty is full."),
      buffer: z.int().min(0).describe("How many tokens before that it begins. With 0, it is a step."),
      penalty: z.number().min(0).default(1).describe("Its full size."),
      clamp: z.boolean().default(true).describe("Whether it stops growing there. verl's does not."),
    })
    .refine(({ max_tokens, buffer }) => buffer <= max_tokens, "buffer cannot be more than max_tokens"),
  score(_completion, _reference, rollout, { max_tokens, buffer, penalty, clamp }) {
    const excess = tokenCount(rollout) - (max_tokens - buffer);
    if (excess <= 0) return { value: 0, shaping: true };
    const share = buffer === 0 ? 1 : excess / buffer;
    return { value: -penalty * (clamp ? Math.min(share, 1) : share), shaping: true };
  },
});
