// What a judge is shown of a rollout.

import { saysSomething } from "../../judge/template.js";
import { RewardError } from "../../model/reward-error.js";
import type { Turn } from "../../model/rollout.js";
import type { ParsedTranscript } from "../../transcript/transcript.js";
import { UNCLOSED } from "../reading/reasoning.js";

export const ON_TURNS =
  " The completion is shown turn by turn. Only the assistant's last words are its answer, and not a tool's result.";
export const TOO_LONG = "the completion does not fit the judge's context";

/** The reply, or all the turns if there is more than that. Else why it is not worth a call. */
export function shownOf(transcript: ParsedTranscript): { shown: string | Turn[] } | { why: string } {
  if (transcript.unclosed) return { why: UNCLOSED };
  const { reply, realTurns: turns } = transcript;
  const endsInCall = !transcript.cutOff && turns.findLast(({ role }) => role === "assistant")?.tool_calls[0];
  if (!saysSomething(reply) && !endsInCall) return { why: "the completion is empty" };
  return { shown: turns.length === 1 && !turns[0]?.tool_calls[0] ? reply : turns };
}

/** After an overflow, the completion is to blame only if the same request fits without it. */
export async function checkRestFits(withoutCompletion: Promise<unknown>): Promise<void> {
  if ((await withoutCompletion.catch(() => "")) !== undefined) return;
  throw new RewardError("invalid", "the judge's context overflows even without the completion");
}
