import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import * as z from "zod";
import { transcriptOf } from "../../transcript/rollout.js";
import { messageOf } from "../../util/errors.js";
import { defineReward } from "../define.js";

export const regex = defineReward({
  name: "regex",
  description: "Whether the completion matches a regular expression, in linear time whatever the pattern.",
  options: z.object({
    pattern: z
      .string()
      .min(1)
      .superRefine((pattern, context) => {
        try {
          compiled(pattern);
        } catch (error) {
          context.addIssue(`${messageOf(error)}; the syntax is RE2's, without look-around or back-references`);
        }
      })
      .describe("In RE2's syntax. Flags go at its start, as in (?is)."),
    whole: z.boolean().default(false).describe("Whether it must match the whole completion, rather than any part."),
    forbid: z.boolean().default(false).describe("Give 1 where it does not match instead."),
  }),
  score(_completion, _reference, rollout, { pattern, whole, forbid }) {
    const expression = compiled(pattern);
    const transcript = transcriptOf(rollout);
    // A pattern may be written for the answer alone, or spell out the reasoning and the calls before it too.
    const texts = new Set([
      transcript.lastWritten({ reasoning: false }),
      transcript.lastWritten({ reasoning: true }),
      transcript.written,
    ]);
    return [...texts].some((text) => (whole ? expression.testExact(text) : expression.test(text))) !== forbid;
  },
});

const expressions = new Map<string, RE2JS>();

/** JavaScript's own engine backtracks, so a completion could run it to the deadline and go unscored. */
function compiled(pattern: string): RE2JS {
  let expression = expressions.get(pattern);
  if (expression === undefined) {
    // Loaded here, since every worker would pay for it.
    const library: typeof import("re2js") = createRequire(import.meta.url)("re2js");
    expression = library.RE2JS.compile(pattern);
    expressions.set(pattern, expression);
  }
  return expression;
}
