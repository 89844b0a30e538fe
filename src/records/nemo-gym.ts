import { isAbsent, type JsonObject, valueAt, withoutAbsent } from "../util/json.js";

/** A request to NeMo Gym's `/verify`, or its reply, which is what Gym saves. */
export function fromNemoGym(record: JsonObject): JsonObject {
  const { responses_create_params: request, response, _ng_task_index: group, _ng_rollout_index: repeat } = record;
  const [instructions, input] = [valueAt(request, ["instructions"]), valueAt(request, ["input"])];
  const messages = typeof input === "string" ? [{ role: "user", content: input }] : input;
  const completion = valueAt(response, ["output"]);
  const nothingCame = Array.isArray(completion) && completion.length === 0;
  const failed = nothingCame && !isAbsent(valueAt(response, ["error"]));
  const cutOff = valueAt(response, ["incomplete_details", "reason"]) === "max_output_tokens";
  return {
    ...withoutAbsent({
      group,
      prompt:
        instructions && Array.isArray(messages) ? [{ role: "system", content: instructions }, ...messages] : input,
      reference: record.ground_truth ?? record.expected_answer ?? record.expected_action,
      tools: valueAt(request, ["tools"]),
      finish_reason: failed ? "abort" : cutOff ? "length" : undefined,
      completion_tokens: valueAt(response, ["usage", "output_tokens"]),
    }),
    ...record,
    // A row's own id is its prompt's.
    ...(!isAbsent(group) && !isAbsent(repeat) && { id: `${group}-${repeat}` }),
    completion,
  };
}
