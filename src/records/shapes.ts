// Rewrites the records of other programs where their names alone do not make them rollouts.

import type { FieldMap } from "../model/plan.js";
import { WITH_TOKENS } from "../transcript/read.js";
import { withoutSpecialTokens } from "../transcript/tokens.js";
import { clip, RecordError } from "../util/errors.js";
import { isAbsent, isObject, type Json, type JsonObject, stringifyJson, valueAt, withoutAbsent } from "../util/json.js";
import { Choice } from "./choice.js";
import { fromNemoGym } from "./nemo-gym.js";
import { fromEpisode } from "./verifiers-traces.js";

/** verl numbers the rollouts of a prompt, and the outputs of a rollout. */
const VERL_UID = /^((.+)_\d+)_(\d+)$/;

/** Any other record comes back as it is. */
export function reshaped(record: JsonObject, map: FieldMap): JsonObject {
  if (record.uid !== undefined && record.gts !== undefined) return fromVerl(record);
  if (record.is_truncated !== undefined && record.example_id !== undefined) return fromVerifiers(record);
  if (record.traj_group_id !== undefined && map.turn === undefined) return fromRoll(record);
  if (map.completion !== undefined) return record;
  if (isSkyRl(record)) return fromSkyRl(record);
  const decoded = record.completion === undefined ? record[WITH_TOKENS] : undefined;
  if (typeof decoded === "string") return { ...record, completion: withoutSpecialTokens(decoded) };
  if (record.responses_create_params !== undefined && isObject(record.response)) return fromNemoGym(record);
  if (Array.isArray(record.traces) && isObject(record.task)) return fromEpisode(record);
  if (record.type === "message" && record.role === "assistant" && record.content) return fromMessage(record);
  if (record.object === "chat.completion" || record.object === "text_completion") return fromReply({}, record);
  const isBatchLine = record.custom_id !== undefined && (isReply(record.response) || isFailure(record));
  return isBatchLine ? fromBatch(record) : record;
}

function fromVerl(record: JsonObject): JsonObject {
  const [id, trajectory, group, turn] = (typeof record.uid === "string" && VERL_UID.exec(record.uid)) || [];
  return group === undefined ? record : { id, group, trajectory, turn: Number(turn), ...record };
}

/** ROLL's `step` is a turn, and not a step of training. */
function fromRoll({ step, ...rest }: JsonObject): JsonObject {
  return { group: rest.traj_group_id, turn: step, ...rest };
}

/** SkyRL numbers the repetitions of an instance, and keeps the reference among the environment's extras. */
function fromSkyRl(record: JsonObject): JsonObject {
  const { input_prompt, output_response, env_extras, trajectory_ids, trajectory_id = trajectory_ids } = record;
  const { instance_id, repetition_id } = isObject(trajectory_id) ? trajectory_id : record;
  const standard = {
    group: isAbsent(record.group_id ?? record.prompt_id) ? instance_id : undefined,
    trajectory_id: isAbsent(repetition_id) ? undefined : { instance_id, repetition_id },
    prompt: input_prompt,
    completion: output_response,
    ground_truth: valueAt(env_extras ?? record, ["reward_spec", "ground_truth"]),
  };
  return { ...withoutAbsent(standard), ...record };
}

function isSkyRl(record: JsonObject): boolean {
  if (record.output_response !== undefined) return (record.response ?? record.output) === undefined;
  return record.is_last_step !== undefined || isObject(record.trajectory_id ?? record.trajectory_ids);
}

function fromVerifiers(record: JsonObject): JsonObject {
  const { completion, error, is_truncated } = record;
  const nothingCame = Array.isArray(completion) ? completion.length === 0 : !completion;
  // In CSV, an empty list of messages cannot be told from text.
  if (error && completion === "[]") return { finish_reason: "abort", ...record, completion: [] };
  if (error && nothingCame) return { finish_reason: "abort", ...record };
  return is_truncated === true ? { finish_reason: "length", ...record } : record;
}

/** A reply of Anthropic's API. */
function fromMessage({ role, content, ...rest }: JsonObject): JsonObject {
  return { completion: [{ role, content }], ...rest };
}

function isReply(response: Json | undefined): boolean {
  return isObject(response) && ("body" in response || "status_code" in response || "choices" in response);
}

function isFailure({ response, error }: JsonObject): boolean {
  return response === null && error !== undefined && error !== null;
}

function fromBatch({ response, error, ...rest }: JsonObject): JsonObject {
  const reply = valueAt(response, ["body"]) ?? response;
  if (isObject(reply) && Array.isArray(reply.choices)) return fromReply({ ...rest, id: rest.custom_id }, reply);
  const status = valueAt(response, ["status_code"]);
  const fault = error ?? valueAt(reply, ["error"]) ?? `status ${status ?? "unknown"} and no choices`;
  const message = valueAt(fault, ["message"]) ?? valueAt(fault, ["error", "message"]) ?? fault;
  const shown = clip(typeof message === "string" ? message : stringifyJson(message), 200);
  throw new RecordError(`the request ${stringifyJson(rest.custom_id)} gave no completion: ${shown}`);
}

/** Several choices are a whole group. One may be a member of a group that takes several requests. */
function fromReply(outer: JsonObject, { choices, usage, ...rest }: JsonObject): JsonObject {
  const listed = Array.isArray(choices) ? choices.filter(isObject) : [];
  const generated = listed
    .toSorted((a, b) => Number(a.index ?? 0) - Number(b.index ?? 0))
    .map((given) => {
      const choice = new Choice();
      choice.add(given);
      return choice.finish(typeof given.finish_reason === "string" ? given.finish_reason : undefined);
    });
  const [first] = generated;
  if (first === undefined) throw new RecordError("the reply has no choices");
  const fields = outer.custom_id === undefined ? rest : { ...outer, model: rest.model };
  // The reply's count of tokens is the sum over its choices.
  const tokens = first.completion_tokens ?? valueAt(usage, ["completion_tokens"]);
  if (generated.length === 1) return { ...fields, ...first, completion_tokens: tokens };
  return {
    ...fields,
    completions: generated.map(({ completion }) => completion),
    finish_reason: generated.map(({ finish_reason }) => finish_reason ?? null),
    ...(first.stop_reason !== undefined && { stop_reason: generated.map(({ stop_reason }) => stop_reason ?? null) }),
    completion_tokens: generated.map(({ completion_tokens }) => completion_tokens ?? null),
  };
}
