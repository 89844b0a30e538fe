import { createContext, Script } from "node:vm";
import * as z from "zod";
import { clip, codeOf, messageOf, unlessFails } from "../../../util/errors.js";
import { defineReward } from "../../define.js";
import { noAnswer, reasoningTags, transcriptFor, UNCLOSED } from "../../reading/reasoning.js";
import { schemaOf } from "./schema.js";
import type { Validator } from "./validator.js";

const FENCED = /^```[ \t]*(?:json)?[ \t]*\r?\n?(.*)```$/is;
/** A schema's patterns backtrack, and a reply could make one run for years. */
const LIMIT_MS = 2000;

export const jsonSchema = defineReward({
  name: "json-schema",
  description: "Whether the reply is JSON that the reference, a JSON schema, accepts.",
  options: z.object({
    strict: z.boolean().default(false).describe("Each object needs all its properties, and may have no others."),
    fence: z.boolean().default(false).describe("Also accept JSON that stands in one code fence."),
    reasoning_tags: reasoningTags,
  }),
  // Not `async`, which would move it off the threads, as if it waited for something outside.
  score(completion, reference, rollout, options) {
    return schemaOf(reference, rollout, options.strict).then((validator) => {
      const transcript = transcriptFor(rollout, options);
      if (transcript.unclosed) return noAnswer(UNCLOSED);
      // JSON that has the shape of a tool call is no part of the reply.
      const reply = (transcript.reply.trim() || transcript.lastWritten({ reasoning: false })).trim();
      // A tag within one of its strings ends no reasoning.
      const isWhole = reply !== completion.trim() && unlessFails(() => JSON.parse(completion)) !== undefined;
      const text = isWhole ? completion : reply;
      const fault = faultIn((options.fence ? FENCED.exec(text)?.[1] : undefined) ?? text, validator);
      return fault === undefined ? true : noAnswer(clip(fault, 300));
    });
  },
});

/** The schema has compiled, so whatever goes wrong now is the reply's doing. */
function faultIn(text: string, validator: Validator): string | undefined {
  try {
    return withinLimit(() => validator(text));
  } catch (error) {
    if (codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT") return `it took over ${LIMIT_MS / 1000} s to check`;
    return `${error instanceof SyntaxError ? "it is not JSON" : "it cannot be checked"}: ${messageOf(error)}`;
  }
}

let caller: { script: Script; context: object } | undefined;

/** Only a script's time-out can stop a regular expression. */
function withinLimit<Value>(work: () => Value): Value {
  caller ??= { script: new Script("work()"), context: createContext() };
  return caller.script.runInContext(Object.assign(caller.context, { work }), { timeout: LIMIT_MS });
}
