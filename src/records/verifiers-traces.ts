// An episode of verifiers 0.4, as it is saved in traces.jsonl.

import { contentText } from "../model/messages.js";
import { RecordError } from "../util/errors.js";
import { hashValue } from "../util/hash.js";
import { isObject, type Json, type JsonObject, valueAt, withoutAbsent } from "../util/json.js";
import { sumOf } from "../util/lists.js";

/** The stop conditions that verifiers counts as truncation. */
const LIMITS = /^(?:max_(?:turns|(?:input|output|total)_tokens)|compaction_failed)$/;

/** Each trace that could be trained on is a rollout. Several are a whole group. */
export function fromEpisode({ traces, task, group, env, run, id }: JsonObject): JsonObject {
  const trainable = objectsIn(traces).filter((trace) => valueAt(trace, ["agent", "trainable"]) !== false);
  const rollouts = (trainable.length > 0 ? trainable : [{}]).map(fromTrace);
  const [first = {}] = rollouts;
  if (rollouts.some(({ prompt }) => hashValue(prompt ?? null) !== hashValue(first.prompt ?? null))) {
    throw new RecordError("the episode's trainable traces have different prompts, so they cannot share its reference");
  }
  const data = valueAt(task, ["data"]);
  const each = (field: string): Json[] => rollouts.map((rollout) => rollout[field] ?? null);
  const several = {
    prompt: first.prompt,
    completions: each("completion"),
    ...Object.fromEntries(["finish_reason", "completion_tokens", "reward"].map((field) => [field, each(field)])),
  };
  return {
    ...(isObject(data) && data),
    ...withoutAbsent({
      id,
      group: valueAt(group, ["id"]) ?? valueAt(task, ["key"]) ?? valueAt(data, ["idx"]),
      task: valueAt(env, ["name"]) || valueAt(env, ["id"]) || undefined,
      step: valueAt(run, ["work", "step"]),
      ...(rollouts.length > 1 ? several : first),
    }),
  };
}

function fromTrace(trace: JsonObject): JsonObject {
  const { calls, rewards, stop_condition, num_output_tokens, tools } = trace;
  const nodes = objectsIn(trace.nodes);
  // A harness that has sub-agents says what its own reply was, and their branches may have come later.
  const reply = typeof trace.root_reply === "string" ? trace.root_reply.trim() : "";
  const saying = nodes.findLastIndex(
    (node) => reply && node.sampled && contentText(valueAt(node, ["message", "content"])).trim() === reply,
  );
  const isElsewhere = reply !== "" && saying < 0;
  const end = isElsewhere ? nodes.findIndex(({ sampled }) => sampled) : saying;
  const branch = branchTo(nodes, end < 0 ? nodes.length - 1 : end);
  const firstSampled = branch.findIndex(({ sampled }) => sampled === true);
  const messages = branch.map(({ message }) => message ?? null);
  if (firstSampled < 0)
    return { prompt: messages.length > 0 ? messages : undefined, completion: [], finish_reason: "abort" };
  const lastCall = objectsIn(calls).findLast(({ error }) => error === undefined);
  const scores = objectsIn(Object.values(isObject(rewards) ? rewards : {}));
  return {
    prompt: messages.slice(0, firstSampled),
    completion: isElsewhere ? reply : messages.slice(firstSampled),
    finish_reason: LIMITS.test(String(stop_condition)) ? "length" : lastCall?.finish_reason,
    completion_tokens: num_output_tokens || undefined,
    tools,
    reward: scores.length > 0 ? sumOf(scores, ({ score, weight = 1 }) => Number(score) * Number(weight)) : undefined,
  };
}

/** Nodes form a tree, in which a parent comes before its children. */
function branchTo(nodes: JsonObject[], end: number): JsonObject[] {
  const branch: JsonObject[] = [];
  for (let at = end; at >= 0; ) {
    const node = nodes[at] as JsonObject;
    const parent = node.parent ?? -1;
    if (!Number.isInteger(parent) || Number(parent) >= at)
      throw new RecordError(`node ${at} of a trace has no such parent`);
    branch.push(node);
    at = Number(parent);
  }
  return branch.reverse();
}

function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}
