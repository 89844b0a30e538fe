import fc from "fast-check";
import { Reading } from "../../src/math/reading.js";
import { math } from "../../src/rewards/answers/math.js";
import { withoutTagsInCode } from "../../src/transcript/code.js";
import { splitQuery } from "../../src/transcript/query.js";
import { readTranscript } from "../../src/transcript/read.js";
import { escapeTokens, withoutSpecialTokens } from "../../src/transcript/tokens.js";
import { scoreWith } from "../support/reward.js";
import { expression, markerSoup, soup } from "./inputs.js";

export const score = scoreWith(math, { cache_size: 0 });

/** Fails on the first input that throws, or whose completion makes it unscorable. */
export function assertAlwaysScored(numRuns, seed?) {
  const answer = fc.oneof(soup(12), expression);
  const completion = fc.oneof(
    soup(40),
    answer.map((text) => `\\boxed{${text}}`),
    answer.map((text) => `The answer is $${text}$.`),
  );
  fc.assert(
    fc.property(completion, answer, (text, reference) => {
      const result = score(text, reference);
      if (result.status !== "scored" && result.code !== "bad_reference") throw new Error(result.message);
      new Reading(reference, "answer").describe();
    }),
    { numRuns, ...(seed === undefined ? {} : { seed }) },
  );
}

/** All that is ever done with a completion's markers. */
export function readEveryWay(completion, prompt?) {
  for (const given of [completion, [{ role: "assistant", content: completion }]]) {
    const transcript = readTranscript({ completion: given, prompt });
    JSON.stringify([transcript, transcript.setAside(), transcript.authored, withoutTagsInCode(transcript.written)]);
  }
  escapeTokens(withoutSpecialTokens(splitQuery(completion, prompt).completion));
  return score(completion, "7", { prompt });
}

export function assertAlwaysRead(numRuns, seed?) {
  fc.assert(
    fc.property(markerSoup(14), fc.option(markerSoup(3), { nil: undefined }), (completion, prompt) => {
      const { status, message } = readEveryWay(completion, prompt);
      if (status !== "scored") throw new Error(message);
    }),
    { numRuns, ...(seed === undefined ? {} : { seed }) },
  );
}
