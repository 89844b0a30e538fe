import { completionText } from "../../src/model/messages.js";
import { FieldFinder } from "../../src/records/fields.js";
import { readRecord } from "../../src/records/read-record.js";
import { scoreOfError, scoreOfResult } from "../../src/rewards/result.js";
import { TranscribedRollout } from "../../src/transcript/rollout.js";

export function rolloutOf(record, settings = {}) {
  return new TranscribedRollout(readRecord(record, 0, new FieldFinder({})).rollouts[0], settings);
}

/** Calls a synchronous reward as a worker would, and returns its score. */
export function scoreWith(reward, options = {}) {
  const checked = reward.options.parse(options);
  return (completion, reference, fields = {}) => {
    const rollout = rolloutOf({ completion, reference, ...fields });
    try {
      return scoreOfResult(reward.score(completionText(rollout.completion), rollout.reference, rollout, checked));
    } catch (error) {
      return scoreOfError(error);
    }
  };
}
