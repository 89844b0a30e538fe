import * as z from "zod";
import { isObject, type Json, jsonOrText } from "../../util/json.js";
import { groupBy } from "../../util/lists.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { asText, findAnswer, inLastTag } from "../reading/answers.js";
import { occurrences } from "../reading/python-text.js";
import { noAnswer, reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { referenceTexts } from "../reading/reference.js";
import { normalisedAnswer } from "./short-answer.js";

export const qa = defineReward({
  name: "qa",
  description: "The last <answer>, without case, punctuation or articles, against a text, a list or {target}.",
  options: z.object({
    mode: oneOf("mode", ["exact", "f1"]).default("exact").describe("f1 pays a wrong answer for its shared words."),
    score: z.number().default(1).describe("The value of a right answer."),
    format_score: z.number().default(0).describe("The value of a wrong answer. No answer earns 0."),
    substring: z.boolean().default(false).describe("Accept an answer that contains a target. A list of guesses can."),
    max_tags: z.int().min(1).default(10).describe("With more answer tags than this, a right answer earns a quarter."),
    reasoning_tags: reasoningTags,
  }),
  score(_completion, reference, rollout, options) {
    const targets = referenceTexts(targetOf(reference), rollout).map(normalisedAnswer);
    const transcript = transcriptFor(rollout, options);
    const found = findAnswer(transcript, (text) => inLastTag(text, "answer"));
    if (found.answer === undefined) return noAnswer(found.why);
    const { answer } = found;
    const given = normalisedAnswer(answer);
    const correct = targets.some((target) => (options.substring ? given.includes(target) : given === target));
    const trace = asText(given, targets.join(" | "), "normalised text");
    if (!correct) {
      const shares = options.mode === "f1" ? targets.map((target) => tokenF1(given, target)) : [];
      const best = shares.reduce((a, b) => Math.max(a, b), 0);
      return { value: options.format_score + best * (options.score - options.format_score), correct, answer, trace };
    }
    const tags = Math.max(...["<answer>", "</answer>"].map((tag) => occurrences(transcript.shown, tag)));
    if (tags <= options.max_tags) return { value: options.score, correct, answer, trace };
    return { value: options.score / 4, correct, answer, trace, explanation: `there are ${tags} answer tags` };
  },
});

/** Over words, with repeats. Yes and no are right or wrong as a whole. */
function tokenF1(given: string, target: string): number {
  if ([given, target].some((text) => /^(?:yes|no|noanswer)$/.test(text))) return 0;
  const [words, wanted] = [given.split(" "), target.split(" ")];
  const left = groupBy(wanted, (word) => word);
  const shared = words.filter((word) => left.get(word)?.pop() !== undefined).length;
  return (2 * shared) / (words.length + wanted.length);
}

export function targetOf(reference: Json | undefined): Json | undefined {
  const parsed = typeof reference === "string" && reference.startsWith("{") ? jsonOrText(reference) : reference;
  const target = isObject(parsed) && "target" in parsed ? parsed.target : reference;
  // One blank alias does not spoil the others.
  return Array.isArray(target) ? target.filter((alias) => typeof alias !== "string" || alias.trim() !== "") : target;
}
