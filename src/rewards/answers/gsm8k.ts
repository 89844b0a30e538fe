import * as z from "zod";
import { decide } from "../../math/decide.js";
import { extractAnswer, hashedOnly } from "../../math/extract/extract.js";
import { lastNumber } from "../../math/extract/last-number.js";
import { isConstant, isScalar } from "../../math/nodes.js";
import { Reading } from "../../math/reading.js";
import { readReference } from "../../math/reference.js";
import { promptText } from "../../model/messages.js";
import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import type { ParsedTranscript } from "../../transcript/transcript.js";
import { clip } from "../../util/errors.js";
import type { Json } from "../../util/json.js";
import { oneOf } from "../../util/validation.js";
import { defineReward, type RewardDetails } from "../define.js";
import { asText, compared, extracted } from "../reading/answers.js";
import { noAnswer, reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { referenceText } from "../reading/reference.js";

const METHODS = { auto: extractAnswer, strict: hashedOnly, flexible: lastNumber };

const schema = z.object({
  method: oneOf("method", ["auto", "strict", "flexible"])
    .default("auto")
    .describe("auto takes the answer committed to, strict needs ####, and flexible takes the last number."),
  score: z.number().default(1).describe("The value of a right answer."),
  format_score: z.number().default(0).describe("The value of a wrong answer. No answer earns 0."),
  reasoning_tags: reasoningTags,
});

export const gsm8k = defineReward({
  name: "gsm8k",
  description: "The final number, compared as a number.",
  options: schema,
  score(_completion, reference, rollout, options) {
    const expected = referenceNumber(reference, rollout);
    const transcript = transcriptFor(rollout, options);
    const [latest] = transcript.statements();
    const text = latest?.concluded && latest.unwrapped === undefined ? latest.text : "";
    const usual = options.method === "auto" ? usualEnding(text) : undefined;
    if (usual !== undefined && expected.plain !== undefined) {
      const correct = Number(usual) === expected.plain;
      if (
        !correct ||
        (usual.length <= EXACT_LENGTH && !promptText(rollout.prompt).includes(text.slice(-USUAL_LENGTH)))
      ) {
        const trace = asText(usual, expected.reading.text, "the last line, as a number");
        return {
          value: correct ? options.score : options.format_score,
          correct,
          answer: usual,
          trace,
        };
      }
    }
    return searched(transcript, expected.reading, rollout, options);
  },
});

function searched(
  transcript: ParsedTranscript,
  expected: Reading,
  rollout: Rollout,
  options: z.output<typeof schema>,
): RewardDetails {
  const found = extracted(METHODS[options.method], transcript, expected, rollout);
  if (found.answer === undefined) return noAnswer(found.why);
  const answer = new Reading(found.answer, "answer");
  if (!/\p{N}/u.test(answer.text) && !isNumber(answer)) return noAnswer("no number is stated");
  const verdict = decide(answer, expected, { tolerance: 0, prompt: () => promptText(rollout.prompt) });
  const value = verdict.correct ? options.score : options.format_score;
  return { ...compared(found.source, answer, expected, verdict), value, correct: verdict.correct };
}

/** Different decimals of up to 15 digits are different doubles. */
const EXACT_LENGTH = 15;
const PLAIN_NUMBER = /^-?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?$/;
const USUAL_LENGTH = 30;

/** Most solutions end in a line such as `#### 18`, which makes searching the rest needless. */
function usualEnding(text: string): string | undefined {
  let start = text.length;
  let onlyDigits = true;
  for (; start > 0 && text.length - start < USUAL_LENGTH; start--) {
    const code = text.charCodeAt(start - 1);
    if (code <= 32) break;
    onlyDigits &&= code >= 48 && code <= 57;
  }
  if (start === text.length || start < 6) return undefined;
  const hashed = text.charCodeAt(start - 2) === 35;
  if (!(hashed ? text.startsWith("\n#### ", start - 6) : text.startsWith("\nA: ", start - 4))) return undefined;
  // After another such line, or after "or", it may be a second guess.
  if (hashed ? text.indexOf("####", start - 40) < start - 5 : followsOr(text, start - 4)) return undefined;
  const number = text.slice(start);
  if (onlyDigits) return number;
  return PLAIN_NUMBER.test(number) ? number.replaceAll(",", "") : undefined;
}

const AFTER_OR = /(?<=\bor[\s,:*]*)/iy;

function followsOr(text: string, at: number): boolean {
  AFTER_OR.lastIndex = at;
  return AFTER_OR.test(text);
}

interface Expected {
  reference: Json | undefined;
  reading: Reading;
  /** Its value, if a double holds it well enough. */
  plain: number | undefined;
}

/** A group's rollouts usually come together, with the same reference. */
let last: Expected | undefined;

function referenceNumber(reference: Json | undefined, rollout: Rollout): Expected {
  if (last !== undefined && last.reference === reference) return last;
  const text = referenceText(reference, rollout);
  const isPlain = PLAIN_NUMBER.test(text);
  const reading = isPlain ? new Reading(text, "reference") : readReference(text);
  const digits = reading.text.length > 4 ? reading.text.replaceAll(",", "") : reading.text;
  const plain =
    digits.length <= EXACT_LENGTH && (isPlain || PLAIN_NUMBER.test(reading.text)) ? Number(digits) : undefined;
  if (plain === undefined && !isNumber(reading)) {
    throw new RewardError("bad_reference", `no single number in the reference: ${clip(text, 80)}`);
  }
  last = { reference, reading, plain };
  return last;
}

function isNumber({ nodes: [node] }: Reading): boolean {
  const value = node?.kind === "quantity" ? node.items[0] : node;
  return value !== undefined && isScalar(value) && isConstant(value);
}
