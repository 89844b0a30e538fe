import * as z from "zod";
import { promptText } from "../../model/messages.js";
import type { Rollout } from "../../model/rollout.js";
import { withoutTagsInCode } from "../../transcript/code.js";
import { transcriptOf } from "../../transcript/rollout.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { occurrences } from "../reading/python-text.js";

const schema = z.object({
  tags: z
    .array(z.string().regex(/^[^\s<>/]+$/, "expected a tag's name, without brackets"))
    .min(1)
    .refine((tags) => new Set(tags).size === tags.length, "a tag is listed twice")
    .default(["think", "answer"])
    .describe("The names of the blocks, in order."),
  mode: oneOf("mode", ["binary", "partial"])
    .default("binary")
    .describe("binary gives 1 or 0; partial gives the share of opening and closing tags that occur exactly once."),
  own_lines: z.boolean().default(false).describe("Whether a tag counts only on a line of its own."),
  allow_text: z.boolean().default(false).describe("Whether there may be text outside the blocks."),
});

export const xmlFormat = defineReward({
  name: "xml-format",
  description: "Whether the completion is the named blocks, each once and in order.",
  options: schema,
  score(_completion, _reference, rollout, options) {
    const text = withoutTagsInCode(writtenFor(rollout, options.tags));
    const marks = options.tags.flatMap((tag) => [`<${tag}>`, `</${tag}>`]);
    const markFaults = marks.flatMap((mark) => markFault(text, mark, options.own_lines) ?? []);
    const explanation = markFaults[0] ?? layoutFault(text, marks, options.allow_text);
    const correct = explanation === undefined;
    return { value: options.mode === "binary" ? correct : 1 - markFaults.length / marks.length, correct, explanation };
  },
});

/** The model's last turn, after any of the tags that the prompt opened. Reasoning that they do not name is left out. */
function writtenFor(rollout: Rollout, tags: string[]): string {
  const ordinary = tags.map((tag) => `<${tag}>`);
  const transcript = transcriptOf(rollout, { ordinary });
  const written = transcript.lastWritten({ reasoning: tags.includes("think") || tags.includes("thinking") });
  const [first = ""] = ordinary;
  const isOpened = !written.includes(first) && promptText(rollout.prompt).trimEnd().endsWith(first);
  return isOpened && !transcript.turns.some(({ role }) => role !== "assistant") ? first + written : written;
}

function markFault(text: string, mark: string, ownLine: boolean): string | undefined {
  const count = occurrences(text, mark);
  if (count !== 1) return `${mark} occurs ${count} times`;
  return !ownLine || text.split("\n").some((line) => line.trim() === mark) ? undefined : `${mark} shares its line`;
}

function layoutFault(text: string, marks: string[], allowText: boolean): string | undefined {
  let from = 0;
  for (const mark of marks) {
    const at = text.indexOf(mark, from);
    if (at < 0) return `${mark} is out of order`;
    if (!allowText && !mark.startsWith("</") && text.slice(from, at).trim() !== "") return `text comes before ${mark}`;
    from = at + mark.length;
  }
  return allowText || from === text.length ? undefined : `text follows ${marks.at(-1)}`;
}
