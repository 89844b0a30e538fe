import * as z from "zod";
import { clip } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { promptText } from "../core/messages.js";
import type { Rollout } from "../core/records.js";
import { oneOf } from "../core/validation.js";
import { decide } from "../math/decide.js";
import { extractAnswer, hashedOnly } from "../math/extract/extract.js";
import type { Found } from "../math/extract/found.js";
import { lastNumber } from "../math/extract/last-number.js";
import { outsideReasoning } from "../math/extract/reasoning.js";
import { isConstant, isScalar } from "../math/nodes.js";
import { Reading } from "../math/reading.js";
import { readReference } from "../math/reference.js";
import { compared, wantedFor } from "./answers.js";
import { defineReward, RewardError } from "./define.js";
import { CUT_OFF, noAnswer, reasoningTags } from "./reasoning.js";
import { referenceText } from "./reference.js";

const METHODS = { auto: extractAnswer, strict: hashedOnly, flexible: lastNumber };

export const gsm8k = defineReward({
  name: "gsm8k",
  description: "The final number, compared as a number.",
  options: z.object({
    method: oneOf("method", ["auto", "strict", "flexible"])
      .default("auto")
      .describe("auto takes the answer committed to, strict needs ####, and flexible takes the last number."),
    score: z.number().default(1).describe("The value of a right answer."),
    format_score: z.number().default(0).describe("The value of a wrong answer. No answer earns 0."),
    reasoning_tags: reasoningTags,
  }),
  score(completion, reference, rollout, options) {
    const expected = referenceNumber(reference, rollout);
    const text = outsideReasoning(completion, options.reasoning_tags);
    if (text === undefined) return CUT_OFF;
    const usual = options.method === "auto" ? usualEnding(text, rollout) : undefined;
    const found = usual ?? METHODS[options.method](text, wantedFor(expected, rollout));
    if (found.answer === undefined) return noAnswer(found.why);
    if (usual === undefined && !/\p{N}/u.test(found.answer) && !isNumber(new Reading(found.answer, "answer")))
      return noAnswer("no number is stated");

    const answer = new Reading(found.answer, "answer");
    const verdict = decide(answer, expected, 0);
    const details = compared(found.source, answer, expected, verdict);
    details.value = verdict.correct ? options.score : options.format_score;
    details.correct = verdict.correct;
    return details;
  },
});

const USUAL_ENDING = /\n(?<!(?:\bor|#### ?\S{1,20})[ ,\n]{1,4})(?:####|A:) (-?\d+(?:\.\d+)?)$/g;

/** Most solutions end in a line such as `#### 18`, which makes searching the rest needless. */
function usualEnding(text: string, rollout: Rollout): Found | undefined {
  USUAL_ENDING.lastIndex = Math.max(0, text.length - 20);
  const ending = USUAL_ENDING.exec(text);
  if (ending === null || rollout.finish_reason === "length" || promptText(rollout.prompt).includes(ending[0]))
    return undefined;
  return { answer: ending[1] as string, source: "the last line" };
}

/** A group's rollouts usually come together, with the same reference. */
let last: { reference: Json | undefined; reading: Reading } | undefined;

function referenceNumber(reference: Json | undefined, rollout: Rollout): Reading {
  if (last !== undefined && last.reference === reference) return last.reading;
  const text = referenceText(reference, rollout);
  const isPlain = /^-?\d+$/.test(text);
  const reading = isPlain ? new Reading(text, "reference") : readReference(text);
  if (!isPlain && !isNumber(reading))
    throw new RewardError("bad_reference", `no single number in the reference: ${clip(text, 80)}`);
  last = { reference, reading };
  return reading;
}

function isNumber({ nodes: [node] }: Reading): boolean {
  const value = node?.kind === "quantity" ? node.items[0] : node;
  return value !== undefined && isScalar(value) && isConstant(value);
}
