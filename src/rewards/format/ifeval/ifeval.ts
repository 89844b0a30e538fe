import * as z from "zod";
import type { ParsedTranscript } from "../../../transcript/transcript.js";
import { oneOf } from "../../../util/validation.js";
import type { RewardDetails } from "../../define.js";
import { defineReward } from "../../define.js";
import { noAnswer, reasoningTags, transcriptFor, UNCLOSED } from "../../reading/reasoning.js";
import type { NamedCheck } from "./reference.js";

/** Loaded on first use, since every worker would pay for it. */
let reader: Promise<typeof import("./reference.js")> | undefined;

const schema = z.object({
  mode: oneOf("mode", ["partial", "binary"])
    .default("partial")
    .describe("partial gives the share followed; binary gives 1 only for all of them."),
  loose: z.boolean().default(false).describe("Also try without asterisks, the first line and the last line."),
  reasoning_tags: reasoningTags,
});

export const ifeval = defineReward({
  name: "ifeval",
  description: "The share of IFEval instructions followed. The reference is IFEval's or open-instruct's.",
  options: schema,
  // Not `async`, which would move it off the threads, as if it waited for something outside.
  score(_completion, reference, rollout, options) {
    reader ??= import("./reference.js");
    return reader
      .then(({ readInstructions }) => readInstructions(reference, rollout))
      .then((instructions) => followed(transcriptFor(rollout, options), instructions, options));
  },
});

function followed(
  transcript: ParsedTranscript,
  instructions: NamedCheck[],
  options: z.output<typeof schema>,
): RewardDetails {
  if (transcript.unclosed) return noAnswer(UNCLOSED);
  const text = transcript.shown;
  // Saying nothing follows no instruction, not even one that only forbids.
  const texts = (options.loose ? looseReadings(text) : [text]).filter((reading) => reading.trim() !== "");
  const broken = instructions.filter(({ check }) => !texts.some(check)).map(({ id }) => id);
  const correct = broken.length === 0;
  return {
    value: options.mode === "binary" ? correct : (instructions.length - broken.length) / instructions.length,
    correct,
    explanation: correct ? undefined : `not followed: ${broken.join(", ")}`,
  };
}

function looseReadings(text: string): string[] {
  const lines = text.split("\n");
  const shortened = [lines.slice(1), lines.slice(0, -1), lines.slice(1, -1)].map((kept) => kept.join("\n").trim());
  return [text, ...shortened].flatMap((reading) => [reading, reading.replaceAll("*", "")]);
}
