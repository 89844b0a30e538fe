import { FieldFinder } from "../../src/core/fields.js";
import { completionText } from "../../src/core/messages.js";
import { readRecord } from "../../src/core/read-record.js";
import { scoreOfError, scoreOfResult } from "../../src/rewards/result.js";

/** Calls a synchronous reward as a worker would, and returns its score. */
export function scoreWith(reward, options = {}) {
  const checked = reward.options.parse(options);
  return (completion, reference, fields = {}) => {
    const [rollout] = readRecord({ completion, reference, ...fields }, 0, new FieldFinder({})).rollouts;
    try {
      return scoreOfResult(reward.score(completionText(rollout.completion), rollout.reference, rollout, checked));
    } catch (error) {
      return scoreOfError(error);
    }
  };
}
