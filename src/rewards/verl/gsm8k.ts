import * as z from "zod";
import { asDecoded } from "../../transcript/decoded.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { asText } from "../reading/answers.js";
import { tail } from "../reading/python-text.js";
import { noAnswer } from "../reading/reasoning.js";
import { NOT_TEXT, verlReference, WINDOW } from "./common.js";

const METHODS = {
  strict: (text: string) =>
    text
      .match(/(?<=#### )-?[\d.,]+/g)
      ?.at(-1)
      ?.replaceAll(",", ""),
  flexible(text: string) {
    const candidates = text.match(/-?[\d.,]+/g);
    // Where there are only full stops, verl takes one as the answer.
    return candidates?.findLast((candidate) => candidate !== ".") ?? candidates?.[0];
  },
};

export const verlGsm8k = defineReward({
  name: "verl-gsm8k",
  description: "verl's GSM8K score, quirks included: a number in the last 300 characters, compared as text.",
  options: z.object({
    method: oneOf("method", ["strict", "flexible"])
      .default("strict")
      .describe('strict needs "#### " before the number, and flexible takes the last one.'),
    score: z.number().default(1).describe("The value of a right answer."),
    format_score: z.number().default(0).describe("The value of a wrong answer. No answer earns 0."),
  }),
  score(_text, reference, rollout, { method, score, format_score }) {
    const completion = asDecoded(rollout.completion);
    const { text, isText } = verlReference(reference, rollout);
    const answer = METHODS[method](tail(completion, WINDOW));
    if (answer === undefined) return noAnswer(`no ${method === "strict" ? '"#### " and ' : ""}number near the end`);
    const correct = isText && answer === text;
    return {
      value: correct ? score : format_score,
      correct,
      answer,
      explanation: isText ? undefined : NOT_TEXT,
      trace: asText(answer, text, "identical text"),
    };
  },
});
