import { LRUCache } from "lru-cache";
import * as z from "zod";
import { RewardError } from "../core/reward-error.js";
import { oneOf } from "../core/validation.js";
import { decide, type Verdict } from "../math/decide.js";
import { boxedOnly, extractAnswer } from "../math/extract/extract.js";
import { Reading } from "../math/reading.js";
import { readReference } from "../math/reference.js";
import { compared, extracted } from "./answers.js";
import { defineReward, type RewardDetails } from "./define.js";
import { noAnswer, reasoningTags, transcriptFor } from "./reasoning.js";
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
  score(_completion, reference, rollout, options) {
    const memory = memoryFor(options);
    const accepted = referenceTexts(reference, rollout).map(memory.readReference);
    if (accepted.some(isEmpty)) throw new RewardError("bad_reference", "the reference's answer is empty");
    const transcript = transcriptFor(rollout, options);
    const extract = options.require === "boxed" ? boxedOnly : extractAnswer;

    let first: RewardDetails | undefined;
    for (const expected of accepted) {
      const found = extracted(extract, transcript, expected, rollout);
      if (found.answer === undefined) {
        first ??= noAnswer(found.why);
        continue;
      }
      const answer = new Reading(found.answer, "answer");
      const verdict = memory.decide(answer, expected, options.tolerance);
      const details = compared(found.source, answer, expected, verdict);
      details.explanation = verdict.rule;
      if (verdict.correct) return details;
      first ??= details;
    }
    return first as RewardDetails;
  },
});

function isEmpty(reference: Reading): boolean {
  return reference.isEmpty;
}

/** The two steps whose results can be remembered. */
interface Memory {
  readReference: (text: string) => Reading;
  decide: typeof decide;
}

const NO_MEMORY: Memory = { readReference, decide };
/** Each term has options of its own, and so has caches of its own. */
const memories = new WeakMap<Options, Memory>();
const MAX_KEY_LENGTH = 2000;

function memoryFor(options: Options): Memory {
  if (options.cache_size === 0) return NO_MEMORY;
  const memory = memories.get(options) ?? newMemory(options.cache_size);
  memories.set(options, memory);
  return memory;
}

function newMemory(max: number): Memory {
  const references = new LRUCache<string, Reading>({ max });
  const verdicts = new LRUCache<string, Verdict>({ max });
  return {
    readReference: (text) => remembered(references, text, () => readReference(text)),
    decide: (answer, expected, tolerance) =>
      remembered(verdicts, `${answer.text.length} ${answer.text}${expected.text}`, () =>
        decide(answer, expected, tolerance),
      ),
  };
}

function remembered<Value extends object>(cache: LRUCache<string, Value>, key: string, make: () => Value): Value {
  if (key.length > MAX_KEY_LENGTH) return make();
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
