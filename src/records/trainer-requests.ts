// Rewrites the requests of OpenRLHF, slime and NeMo Gym as rollouts.

import { splitQuery } from "../transcript/query.js";
import { WITH_TOKENS } from "../transcript/read.js";
import { withoutSpecialTokens } from "../transcript/tokens.js";
import { fieldError, RecordError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, kindOf, valueAt } from "../util/json.js";

/** `{query, prompts, labels}`: lists of one length. Old clients send only the first, or the first two. */
export function fromOpenRlhf(body: Json): JsonObject[] {
  const { query, prompts, labels } = fieldsOf(body);
  if (!Array.isArray(query)) throw mistyped("query", "a list of texts", query);
  const [promptList, labelList] = [beside(query, "prompts", prompts), beside(query, "labels", labels)];
  return query.map((text, index) => {
    const prompt = promptList[index] ?? undefined;
    if (typeof text !== "string") throw mistyped(`query[${index}]`, "text", text);
    if (prompt !== undefined && typeof prompt !== "string") throw mistyped(`prompts[${index}]`, "text", prompt);
    const split = splitQuery(text, prompt);
    return rolloutOf(split.prompt, split.completion, labelList[index]);
  });
}

/** `{prompt, response, label}`. */
export function fromSlime(body: Json): JsonObject {
  const { prompt, response, label } = fieldsOf(body);
  if (typeof response !== "string") throw mistyped("response", "text", response);
  if (typeof (prompt ?? "") !== "string" && !Array.isArray(prompt))
    throw mistyped("prompt", "text or messages", prompt);
  return rolloutOf(prompt, response, label);
}

/** NeMo Gym posts what it also saves, so the request is then read like a line of a file. */
export function verifyRequest(body: Json, task: string | undefined): JsonObject {
  const fields = fieldsOf(body);
  const { responses_create_params: request, response } = fields;
  if (!isObject(request)) throw mistyped("responses_create_params", "an object", request);
  const output = valueAt(response, ["output"]);
  if (!Array.isArray(output)) throw mistyped("response.output", "a list", output);
  return task === undefined ? fields : { ...fields, task };
}

/** A function that reads the text itself gets it as verl would decode it. The transcript is read from the original. */
function rolloutOf(prompt: Json | undefined, decoded: string, reference: Json | undefined): JsonObject {
  const completion = withoutSpecialTokens(decoded);
  return { prompt, completion, reference, ...(completion !== decoded && { [WITH_TOKENS]: decoded }) };
}

function fieldsOf(body: Json): JsonObject {
  if (isObject(body)) return body;
  throw new RecordError(`expected a JSON object, found ${kindOf(body)}`);
}

function beside(query: Json[], name: string, list: Json | undefined): Json[] {
  if (list === undefined || list === null) return [];
  if (!Array.isArray(list)) throw mistyped(name, "a list", list);
  if (list.length === query.length) return list;
  throw fieldError(name, `has ${list.length} items, but "query" has ${query.length}`);
}

function mistyped(field: string, expected: string, value: Json | undefined): RecordError {
  return fieldError(field, value === undefined ? "is missing" : `must be ${expected}, not ${kindOf(value)}`);
}
