// The calls that a reference asks for, in the forms that data sets give them.

import { RewardError } from "../../model/reward-error.js";
import type { Message, Rollout, ToolCall } from "../../model/rollout.js";
import { noReference } from "../../records/fields.js";
import { callOf, callsIn } from "../../transcript/calls.js";
import { readTranscript } from "../../transcript/read.js";
import { clip } from "../../util/errors.js";
import { isAbsent, isObject, type Json, type JsonObject, stringifyJson, valueAt } from "../../util/json.js";
import { parseLiteral } from "../../util/python-literal.js";

export interface ExpectedCall {
  name: string;
  arguments: JsonObject;
  /** As in BFCL: each argument is a list of accepted values, in which an empty text lets it be left out. */
  hasChoices: boolean;
}

const WRAPPERS = ["expected_action", "ground_truth", "tool_calls", "calls", "actions"];

/** None, where a message is expected in the place of calls. */
export function expectedCalls(reference: Json | undefined, { fields }: Rollout): ExpectedCall[] {
  const given = isAbsent(reference) ? (fields.expected_action ?? fields.expected_answers) : reference;
  if (isAbsent(given) || given === "") throw new RewardError("bad_reference", noReference(fields));
  return callsOf(given);
}

function callsOf(value: Json | undefined): ExpectedCall[] {
  if (typeof value === "string") return callsOf(parseLiteral(value.trim()) ?? writtenIn(value));
  const items = [value].flat();
  if (items.length > 0 && items.every(hasRole)) return callsOf(callsMadeIn(items));
  if (Array.isArray(value)) return value.flatMap(callsOf);
  if (!isObject(value)) throw notCalls(value);
  if (value.type === "message") return [];
  const call = callOf({ arguments: value.kwargs ?? value.params, ...value });
  if (call !== undefined) {
    const hasNone = isObject(call.arguments) && Object.keys(call.arguments).length === 0;
    // Arguments under a key that is not known must not pass for none.
    if (!isObject(call.arguments) || (hasNone && Object.entries(value).some(holdsArguments))) throw notCalls(value);
    return [{ name: call.name, arguments: call.arguments, hasChoices: false }];
  }
  const [[name, choices] = [], other] = Object.entries(value).filter(([, item]) => item !== null);
  if (name !== undefined && other === undefined && isObject(choices) && Object.values(choices).every(Array.isArray)) {
    return [{ name, arguments: choices, hasChoices: true }];
  }
  const wrapper = WRAPPERS.find((key) => !isAbsent(value[key]));
  if (wrapper === undefined) throw notCalls(value);
  return callsOf(value[wrapper]);
}

function hasRole(item: Json | undefined): item is Message {
  return typeof valueAt(item, ["role"]) === "string";
}

function holdsArguments([key, value]: [string, Json | undefined]): boolean {
  return key !== "function" && isObject(value) && Object.keys(value).length > 0;
}

function callsMadeIn(completion: string | Message[]): ToolCall[] {
  return readTranscript({ completion }).turns.flatMap(({ tool_calls }) => tool_calls);
}

/** A reply as a model would write it, or `name(key=value)`. ToolRL's has a `<response>` where it has no calls. */
function writtenIn(text: string): Json {
  const calls = (/^\[?[\w.]+\(/.test(text) ? callsIn(text) : undefined) ?? callsMadeIn(text);
  if (calls.length === 0 && !text.includes("<response>")) throw notCalls(text);
  return calls;
}

function notCalls(value: Json | undefined): RewardError {
  const forms = "a list of {name, arguments}, BFCL's ground_truth or NeMo Gym's expected_action";
  return new RewardError("bad_reference", `the reference must be ${forms}, not ${clip(stringifyJson(value), 100)}`);
}
