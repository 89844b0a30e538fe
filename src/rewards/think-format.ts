import * as z from "zod";
import { withoutSpecialTokens } from "../math/extract/reasoning.js";
import { defineDeferred } from "./deferred.js";
import { occurrences } from "./python-text.js";
import { noAnswer } from "./reasoning.js";

export const thinkFormat = defineDeferred({
  name: "think-format",
  description: "Whether the completion starts with one closed <think> block, and has no other.",
  options: () =>
    z.object({
      tag: z.string().min(1).default("think").describe("The tag's name."),
      opened_by_prompt: z.boolean().default(false).describe("Whether the chat template writes the opening tag."),
      require_answer: z.boolean().default(false).describe("Whether some text must follow the block."),
    }),
  score(completion, _reference, _rollout, { tag, opened_by_prompt, require_answer }) {
    const [open, close] = [`<${tag}>`, `</${tag}>`];
    if (!opened_by_prompt && !completion.startsWith(open)) return noAnswer(`it does not start with ${open}`);
    if (completion.includes(open, opened_by_prompt ? 0 : open.length)) return noAnswer(`${open} is opened again`);
    const closings = occurrences(completion, close);
    if (closings !== 1) return noAnswer(`${close} occurs ${closings} times`);
    if (require_answer && withoutSpecialTokens(completion).endsWith(close)) return noAnswer(`nothing follows ${close}`);
    return true;
  },
});
