import * as z from "zod";
import { withoutSpecialTokens } from "../../transcript/tokens.js";
import { normalised } from "../../util/unicode.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { asText, findAnswer, inLastTag } from "../reading/answers.js";
import { noAnswer, reasoningTags, transcriptFor } from "../reading/reasoning.js";
import { referenceText } from "../reading/reference.js";

export const wordle = defineReward({
  name: "wordle",
  description: "A guess against the secret word. The guess is in <guess>, or is the whole reply.",
  options: z.object({
    mode: oneOf("mode", ["partial", "binary"])
      .default("partial")
      .describe("partial gives 0.2 for a letter in place and 0.1 for one elsewhere; binary gives 1 or 0."),
    use_up_letters: z
      .boolean()
      .default(false)
      .describe("Credit each letter of the secret once, as the real game does."),
    reasoning_tags: reasoningTags,
  }),
  score(_completion, reference, rollout, options) {
    const secret = normalised(referenceText(reference, rollout).toUpperCase());
    const found = findAnswer(transcriptFor(rollout, options), (text) =>
      text.includes("<guess>")
        ? inLastTag(text, "guess")
        : { answer: withoutSpecialTokens(text).trim(), source: "the reply" },
    );
    if (found.answer === undefined) return noAnswer(found.why);
    const answer = normalised(found.answer.toUpperCase());
    const correct = answer === secret;
    if (options.mode === "binary") return { value: correct, answer, trace: asText(answer, secret, "identical text") };
    // Whole tenths, so that guesses of equal worth get the very same number.
    const value = tenths([...answer], [...secret], options.use_up_letters) / 10;
    return {
      value,
      correct,
      answer,
      trace: asText(answer, secret, "letters in place and elsewhere, if the length is right"),
    };
  },
});

function tenths(guess: string[], secret: string[], useUp: boolean): number {
  if (guess.length !== secret.length) return 0;
  const misplaced = guess.filter((letter, index) => letter !== secret[index]);
  const available = new Map<string, number>();
  for (const [index, letter] of secret.entries()) {
    if (!useUp || letter !== guess[index]) available.set(letter, (available.get(letter) ?? 0) + 1);
  }
  let total = 2 * (guess.length - misplaced.length);
  for (const letter of misplaced) {
    const left = available.get(letter) ?? 0;
    if (left === 0) continue;
    total++;
    if (useUp) available.set(letter, left - 1);
  }
  return total;
}
