import { LRUCache } from "lru-cache";
import * as z from "zod";
import { decide, type Verdict } from "../../math/decide.js";
import { boxedOnly, extractAnswer } from "../../math/extract/extract.js";
import { byOption, letterAt, optionsInField, optionsInPrompt } from "../../math/options.js";
import { Reading } from "../../math/reading.js";
import { readReference } from "../../math/reference.js";
import { promptText } from "../../model/messages.js";
import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import type { Json } from "../../util/json.js";
import { oneOf } from "../../util/validation.js";
import { defineReward, type RewardDetails } from "../define.js";
import { compared, extracted } from "../reading/answers.js";
import { noAnswer, reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { referenceTexts } from "../reading/reference.js";

const options = z.object({
  require: oneOf("requirement", ["any", "boxed"])
    .default("any")
    .describe("boxed accepts an answer only in a \\boxed{}."),
  tolerance: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("Accept numbers within this share of the reference. Unset, only what is evidently rounded may differ."),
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
    const accepted = referenceTexts(letterFor(reference, rollout) ?? reference, rollout).map(memory.readReference);
    if (accepted.some(isEmpty)) throw new RewardError("bad_reference", "the reference's answer is empty");
    const transcript = transcriptFor(rollout, options);
    const extract = options.require === "boxed" ? boxedOnly : extractAnswer;
    const prompt = (): string => promptText(rollout.prompt);
    const listed = () => listedOptions(rollout) ?? optionsInPrompt(prompt());
    const same = (answer: Reading, expected: Reading, exactly = false): Verdict =>
      exactly
        ? decide(answer, expected, { tolerance: 0, prompt })
        : memory.decide(answer, expected, { tolerance: options.tolerance, prompt });

    let first: RewardDetails | undefined;
    for (const expected of accepted) {
      const found = extracted(extract, transcript, expected, rollout);
      if (found.answer === undefined) {
        first ??= noAnswer(found.why);
        continue;
      }
      const answer = new Reading(found.answer, "answer");
      const verdict = byOption(answer, expected, listed, same) ?? same(answer, expected);
      const details = compared(found.source, answer, expected, verdict);
      details.explanation = verdict.cause ?? verdict.rule;
      if (verdict.correct) return details;
      first ??= details;
    }
    return first as RewardDetails;
  },
});

function listedOptions({ fields, metadata }: Rollout): ReturnType<typeof optionsInField> {
  return optionsInField(fields.options ?? fields.choices ?? metadata?.options ?? metadata?.choices);
}

/** Beside a field of options, a whole number is an index from 0. As text it is one only if no option says that. */
function letterFor(reference: Json | undefined, rollout: Rollout): string | undefined {
  const index = typeof reference === "object" ? "" : String(reference);
  const options = /^\d\d?$/.test(index) ? listedOptions(rollout) : undefined;
  if (options === undefined) return undefined;
  const letter = letterAt(Number(index));
  if (!options.has(letter)) return undefined;
  const isValue = (text: string): boolean =>
    decide(new Reading(text, "answer"), readReference(index), { tolerance: 0, prompt: () => "" }).correct;
  return typeof reference === "number" || ![...options.values()].some(isValue) ? letter : undefined;
}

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
    readReference(text) {
      const reading = references.get(text) ?? readReference(text);
      if (text.length <= MAX_KEY_LENGTH) references.set(text, reading);
      return reading;
    },
    decide(answer, expected, { tolerance, prompt }) {
      const key = `${answer.text.length} ${answer.text}${expected.text}`;
      // A verdict that depends on the prompt holds for no other.
      let holds = key.length <= MAX_KEY_LENGTH;
      const asked = (): string => {
        holds = false;
        return prompt();
      };
      const verdict = verdicts.get(key) ?? decide(answer, expected, { tolerance, prompt: asked });
      if (holds) verdicts.set(key, verdict);
      return verdict;
    },
  };
}
