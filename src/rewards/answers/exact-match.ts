import * as z from "zod";
import { transcriptOf } from "../../transcript/rollout.js";
import { normalised } from "../../util/unicode.js";
import { defineReward } from "../define.js";
import { asText } from "../reading/answers.js";
import { referenceText } from "../reading/reference.js";

export const exactMatch = defineReward({
  name: "exact-match",
  description: "The last turn of the reply, compared as trimmed text.",
  options: z.object({ case_sensitive: z.boolean().default(false).describe("Whether letter case must agree.") }),
  score(_completion, reference, rollout, options) {
    const comparable = (text: string): string => normalised(options.case_sensitive ? text : text.toLowerCase());
    const said = transcriptOf(rollout).spoken.at(-1) ?? "";
    const [answer, expected] = [comparable(said), comparable(referenceText(reference, rollout))];
    return { value: answer === expected, trace: asText(answer, expected, "identical text") };
  },
});
