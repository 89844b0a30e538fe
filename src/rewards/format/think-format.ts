import * as z from "zod";
import { withoutTagsInCode } from "../../transcript/code.js";
import { transcriptOf } from "../../transcript/rollout.js";
import { defineReward } from "../define.js";
import { occurrences } from "../reading/python-text.js";
import { noAnswer } from "../reading/reasoning.js";

export const thinkFormat = defineReward({
  name: "think-format",
  description: "Whether the completion starts with one closed <think> block, and has no other.",
  options: z.object({
    tag: z.string().min(1).default("think").describe("The tag's name."),
    opened_by_prompt: z
      .boolean()
      .default(false)
      .describe("Whether the template writes the opening tag, if the prompt does not show that."),
    require_answer: z.boolean().default(false).describe("Whether some text must follow the block."),
  }),
  score(_completion, _reference, rollout, { tag, opened_by_prompt, require_answer }) {
    const [open, close] = [`<${tag}>`, `</${tag}>`];
    const transcript = transcriptOf(rollout, {
      ...(tag !== "think" && { reasoning_tags: [[open, close]] }),
      ...(opened_by_prompt && { opened_by_prompt }),
    });
    const text = withoutTagsInCode(transcript.lastWritten({ reasoning: true }));
    if (!text.startsWith(open)) return noAnswer(`it does not start with ${open}`);
    if (text.includes(open, open.length)) return noAnswer(`${open} is opened again`);
    const closings = occurrences(text, close);
    if (closings !== 1) return noAnswer(`${close} occurs ${closings} times`);
    if (require_answer && text.endsWith(close)) return noAnswer(`nothing follows ${close}`);
    return true;
  },
});
