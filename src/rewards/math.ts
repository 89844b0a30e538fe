import { LRUCache } from "lru-cache";
import * as z from "zod";
import { oneOf } from "../core/validation.js";
import { decide, type Verdict } from "../math/decide.js";
import { boxedOnly, extractAnswer } from "../math/extract/extract.js";
import { outsideReasoning } from "../math/extract/reasoning.js";
import { Reading } from "../math/reading.js";
import { readReference } from "../math/reference.js";
import { compared, wantedFor } from "./answers.js";
import { defineReward, type RewardDetails, RewardError } from "./define.js";
import { CUT_OFF, noAnswer, reasoningTags } from "./reasoning.js";
import { referenceTexts } from "./reference.js";

const options = z.object({
  require: oneOf("requirement", ["any", "boxed"])
    .default("any")
    .describe("boxed accepts an answer only in a \\boxed{}."),
  tolerance: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe(
      "Accept numbers within this share of the reference. Unset, a decimal of 6 digits or more may be rounded.",
    ),
  cache_size: z.int().min(0).max(1e7).default(4096).describe("How many references and verdicts each thread remembers."),
  reasoning_tags: reasoningTags,
});
type Options = z.output<typeof options>;

export const math = defineReward({
  name: "math",
  description: "Mathematical equivalence of the final answer.",
  options,
  score(completion, reference, rollout, options) {
    const memory = memoryFor(options);
    const accepted = referenceTexts(reference, rollout).map((text) =>
      remembered(memory?.references, text, () => readReference(text)),
    );
    if (accepted.some(({ isEmpty }) => isEmpty))
      throw new RewardError("bad_reference", "the reference's answer is empty");
    const text = outsideReasoning(completion, options.reasoning_tags);
    if (text === undefined) return CUT_OFF;

    let first: RewardDetails | undefined;
    for (const expected of accepted) {
      const found = (options.require === "boxed" ? boxedOnly : extractAnswer)(text, wantedFor(expected, rollout));
      if (found.answer === undefined) {
        first ??= noAnswer(found.why);
        continue;
      }
      const answer = new Reading(found.answer, "answer");
      const compare = () => decide(answer, expected, options.tolerance);
      const verdict = memory
        ? remembered(memory.verdicts, `${answer.text.length} ${answer.text}${expected.text}`, compare)
        : compare();
      const details = compared(found.source, answer, expected, verdict);
      details.explanation = verdict.rule;
      if (verdict.correct) return details;
      first ??= details;
    }
    return first as RewardDetails;
  },
});

interface Memory {
  references: LRUCache<string, Reading>;
  verdicts: LRUCache<string, Verdict>;
}

/** Each term has options of its own, and so has caches of its own. */
const memories = new WeakMap<Options, Memory>();
const MAX_KEY_LENGTH = 2000;

function memoryFor(options: Options): Memory | undefined {
  const max = options.cache_size;
  if (max > 0 && !memories.has(options))
    memories.set(options, { references: new LRUCache({ max }), verdicts: new LRUCache({ max }) });
  return memories.get(options);
}

function remembered<Value extends object>(
  cache: LRUCache<string, Value> | undefined,
  key: string,
  make: () => Value,
): Value {
  if (cache === undefined || key.length > MAX_KEY_LENGTH) return make();
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
