// What the rewards that extract and verify an answer have in common.

import type { Verdict } from "../../math/decide.js";
import { RECONSIDERS, UNSURE } from "../../math/extract/cues.js";
import { type Found, type Wanted, WINDOW } from "../../math/extract/found.js";
import { lastTagged } from "../../math/extract/tags.js";
import type { Reading } from "../../math/reading.js";
import { shapeOf } from "../../math/reference.js";
import { promptText } from "../../model/messages.js";
import type { Rollout } from "../../model/rollout.js";
import { withoutSpecialTokens } from "../../transcript/tokens.js";
import type { ParsedTranscript } from "../../transcript/transcript.js";
import type { RewardDetails } from "../define.js";
import { UNCLOSED } from "./reasoning.js";

const DOUBTS = [RECONSIDERS, UNSURE, /\b(?:sorry|unable)\b/i];

/**
 * The answer in the reply, latest turn first. `find` looks in one turn's text, which is not `concluded` if it was cut
 * off or leads on to a call.
 */
export function findAnswer(transcript: ParsedTranscript, find: (text: string, concluded: boolean) => Found): Found {
  if (transcript.unclosed) return { why: UNCLOSED };
  let latest: Found | undefined;
  let later: string | undefined;
  for (const { text, unwrapped, concluded } of transcript.statements()) {
    // A later turn that has doubts does not let an earlier answer stand.
    const ending = later?.slice(-WINDOW);
    if (ending !== undefined && DOUBTS.some((doubt) => doubt.test(ending))) break;
    // A line that a call follows is whole.
    const look = (said: string): Found => find(concluded || transcript.cutOff ? said : `${said}\n`, concluded);
    const found = look(text);
    if (found.answer !== undefined) {
      if (latest === undefined && transcript.isDraft(text))
        return { why: "the answer is a draft in working that breaks off" };
      const isContradicted = unwrapped !== undefined && look(unwrapped).answer !== found.answer;
      return isContradicted ? { why: "text wrapped in markers contradicts the answer" } : found;
    }
    latest ??= found;
    const whole = unwrapped ?? text;
    if (!found.silent || (unwrapped !== undefined && look(whole).answer !== undefined)) break;
    later = whole;
  }
  return latest ?? { why: "cut off before a final answer" };
}

/** Runs one of the extractors of mathematics on the reply. */
export function extracted(
  extract: (text: string, wanted: Wanted) => Found,
  transcript: ParsedTranscript,
  reference: Reading,
  rollout: Rollout,
): Found {
  const { parts, kind } = shapeOf(reference);
  let text: string | undefined;
  const prompt = (): string => (text ??= promptText(rollout.prompt));
  return findAnswer(transcript, (said, concluded) => extract(said, { parts, kind, prompt, cutOff: !concluded }));
}

/** What the last `<name>` encloses. */
export function inLastTag(text: string, name: string): Found {
  const tag = lastTagged(text, name);
  if (tag === undefined) return { why: `there is no <${name}>`, silent: true };
  const answer = withoutSpecialTokens(tag.content ?? "").trim();
  return answer === ""
    ? { why: `the last <${name}> is empty or not closed` }
    : { answer, source: `the last <${name}>` };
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
