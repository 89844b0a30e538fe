import * as z from "zod";
import { findBoxes } from "../math/extract/boxes.js";
import { outsideReasoning } from "../math/extract/reasoning.js";
import { asText } from "./answers.js";
import { defineReward } from "./define.js";
import { CUT_OFF, noAnswer, reasoningTags } from "./reasoning.js";
import { referenceText } from "./reference.js";

export const match = defineReward({
  name: "match",
  description: "The last \\boxed{}, compared as trimmed text.",
  options: z.object({ reasoning_tags: reasoningTags }),
  score(completion, reference, rollout, options) {
    const expected = referenceText(reference, rollout);
    const text = outsideReasoning(completion, options.reasoning_tags);
    if (text === undefined) return CUT_OFF;
    const box = findBoxes(text).at(-1);
    if (box?.content === undefined) return noAnswer(box === undefined ? "no box" : "the last box is not closed");
    const answer = box.content.trim();
    return { value: answer === expected, answer, trace: asText(answer, expected, "identical text") };
  },
});
