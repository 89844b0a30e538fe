import * as z from "zod";
import { oneOf, section } from "../../util/validation.js";
import { exactMatch } from "../answers/exact-match.js";
import { gsm8k } from "../answers/gsm8k.js";
import { match } from "../answers/match.js";
import { math } from "../answers/math.js";
import { qa } from "../answers/qa.js";
import type { Reward, RewardDetails } from "../define.js";
import { defineReward } from "../define.js";
import { tokenCount } from "../reading/token-count.js";

const NAMES = ["math", "gsm8k", "match", "exact-match", "qa"] as const;
const CHECKS: Record<(typeof NAMES)[number], Reward> = { math, gsm8k, match, "exact-match": exactMatch, qa };

export const cosineLength = defineReward({
  name: "cosine-length",
  description: "Favours short right answers and long wrong ones, along a cosine. It needs completion_tokens.",
  options: z
    .object({
      max_len: z.int().min(1).describe("The length in tokens at which the curve ends."),
      max_value_correct: z.number().default(1).describe("The value of a right answer of no length."),
      min_value_correct: z.number().default(0.5).describe("The value of a right answer at max_len or beyond."),
      min_value_wrong: z.number().default(-1).describe("The value of a wrong answer of no length."),
      max_value_wrong: z.number().default(-0.5).describe("The value of a wrong answer at max_len or beyond."),
      accuracy: oneOf("reward", NAMES).default("math").describe("The reward that says whether the answer is right."),
      accuracy_options: z.record(z.string(), z.unknown()).default({}).describe("That reward's options."),
    })
    .superRefine(({ accuracy, accuracy_options }, context) => {
      const { error } = section(CHECKS[accuracy].options.shape, "option").safeParse(accuracy_options);
      for (const { path, message } of error?.issues ?? []) {
        context.addIssue({ code: "custom", path: ["accuracy_options", ...path], message });
      }
    }),
  score(completion, reference, rollout, options) {
    const progress = Math.min(tokenCount(rollout) / options.max_len, 1);
    const check = CHECKS[options.accuracy];
    const checkOptions = withDefaults.get(options) ?? check.options.parse(options.accuracy_options);
    withDefaults.set(options, checkOptions);
    // Each of these rewards is synchronous, and returns details.
    const details = check.score(completion, reference, rollout, checkOptions) as RewardDetails;
    const correct = details.correct ?? Number(details.value) >= 1;
    const [short, long] = correct
      ? [options.max_value_correct, options.min_value_correct]
      : [options.min_value_wrong, options.max_value_wrong];
    return { ...details, correct, value: long + ((short - long) * (1 + Math.cos(Math.PI * progress))) / 2 };
  },
});

/** One object for each term, since `math` keeps its caches by its options. */
const withDefaults = new WeakMap<object, Record<string, unknown>>();
