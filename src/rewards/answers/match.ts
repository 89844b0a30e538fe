import * as z from "zod";
import { findBoxes } from "../../math/extract/boxes.js";
import type { Found } from "../../math/extract/found.js";
import { defineReward } from "../define.js";
import { asText, findAnswer } from "../reading/answers.js";
import { noAnswer, reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { referenceText } from "../reading/reference.js";

export const match = defineReward({
  name: "match",
  description: "The last \\boxed{}, compared as trimmed text.",
  options: z.object({ reasoning_tags: reasoningTags }),
  score(_completion, reference, rollout, options) {
    const expected = referenceText(reference, rollout);
    const found = findAnswer(transcriptFor(rollout, options), inLastBox);
    if (found.answer === undefined) return noAnswer(found.why);
    const { answer } = found;
    return { value: answer === expected, answer, trace: asText(answer, expected, "identical text") };
  },
});

function inLastBox(text: string): Found {
  const box = findBoxes(text).at(-1);
  if (box === undefined) return { why: "no box", silent: true };
  return box.content === undefined
    ? { why: "the last box is not closed" }
    : { answer: box.content.trim(), source: "the last box" };
}
