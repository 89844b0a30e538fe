import * as z from "zod";
import { clip } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { promptText } from "../core/messages.js";
import type { Rollout } from "../core/records.js";
import { oneOf } from "../core/validation.js";
import {
  committedNumber,
  type FinalNumber,
  hashedNumber,
  lastNumber,
  markedNumber,
  soleNumber,
} from "../math/final-number.js";
import { sameNumber } from "../math/plain-number.js";
import { outsideReasoning } from "../math/reasoning.js";
import { defineReward, RewardError } from "./define.js";
import { CUT_OFF, noAnswer, reasoningTags } from "./reasoning.js";
import { referenceText } from "./reference.js";

const methods = {
  auto: (text: string, rollout: Rollout): FinalNumber =>
    committedNumber(text, () => promptText(rollout.prompt), rollout.finish_reason === "length"),
  strict: hashedNumber,
  flexible: lastNumber,
};

export const gsm8k = defineReward({
  name: "gsm8k",
  description: "The final number, compared as a number.",
  options: z.object({
    method: oneOf("method", ["auto", "strict", "flexible"])
      .default("auto")
      .describe("auto takes the answer committed to, strict needs ####, and flexible takes the last number."),
    score: z.number().default(1).describe("The value of a right answer."),
    format_score: z.number().default(0).describe("The value of a wrong answer. No answer earns 0."),
    reasoning_tags: reasoningTags,
  }),
  score(completion, reference, rollout, options) {
    const expected = referenceNumber(reference, rollout);
    const text = outsideReasoning(completion, options.reasoning_tags);
    if (text === undefined) return CUT_OFF;
    const found = methods[options.method](text, rollout);
    if (found.number === undefined) return noAnswer(found.why);
    const correct = sameNumber(found.number, expected);
    return { value: correct ? options.score : options.format_score, correct, answer: found.number };
  },
});

/** A group's rollouts usually come together, with the same reference. */
let last: { reference: Json | undefined; number: string } | undefined;

function referenceNumber(reference: Json | undefined, rollout: Rollout): string {
  if (last !== undefined && last.reference === reference) return last.number;
  const text = referenceText(reference, rollout);
  const { number } = /^-?\d+$/.test(text) ? { number: text } : (markedNumber(text) ?? soleNumber(text));
  if (number === undefined)
    throw new RewardError("bad_reference", `no single number in the reference: ${clip(text, 80)}`);
  last = { reference, number };
  return number;
}
