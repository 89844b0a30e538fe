import * as z from "zod";
import { asText } from "./answers.js";
import { defineReward } from "./define.js";
import { referenceText } from "./reference.js";

export const exactMatch = defineReward({
  name: "exact-match",
  description: "The last assistant message, compared as trimmed text.",
  options: z.object({ case_sensitive: z.boolean().default(false).describe("Whether letter case must agree.") }),
  score(completion, reference, rollout, options) {
    const comparable = (text: string): string => (options.case_sensitive ? text : text.toLowerCase()).normalize();
    const [answer, expected] = [comparable(completion.trim()), comparable(referenceText(reference, rollout))];
    return { value: answer === expected, trace: asText(answer, expected, "identical text") };
  },
});
