// What the rewards that extract and verify an answer have in common.
import { promptText } from "../core/messages.js";
import type { Rollout } from "../core/records.js";
import type { Verdict } from "../math/decide.js";
import type { Wanted } from "../math/extract/found.js";
import type { Reading } from "../math/reading.js";
import { shapeOf } from "../math/reference.js";
import type { RewardDetails } from "./define.js";

export function wantedFor(reference: Reading, rollout: Rollout): Wanted {
  const { parts, kind } = shapeOf(reference);
  let prompt: string | undefined;
  return {
    parts,
    kind,
    prompt: () => (prompt ??= promptText(rollout.prompt)),
    cutOff: rollout.finish_reason === "length",
  };
}

export function compared(
  source: string,
  answer: Reading,
  reference: Reading,
  { correct, rule }: Verdict,
): RewardDetails {
  const trace = () => ({
    "found in": source,
    "answer read as": answer.describe(),
    "reference read as": reference.describe(),
    "decided by": rule,
  });
  return { value: correct, correct: undefined, answer: answer.text, explanation: undefined, trace };
}

/** The trace of a reward that compares texts. */
export function asText(answer: string, reference: string, rule: string): RewardDetails["trace"] {
  return () => ({
    "answer read as": JSON.stringify(answer),
    "reference read as": JSON.stringify(reference),
    "decided by": rule,
  });
}
