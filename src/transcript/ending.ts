// What a record says of how its completion ended.

import { isCutOff } from "../model/finish-reason.js";
import type { PartOfRollout } from "../model/rollout.js";
import { indexInRecord } from "../model/rollout.js";
import { isObject, type Json } from "../util/json.js";

/** Unset where the record does not say. */
export function wasCutOff({ finish_reason }: PartOfRollout): boolean | undefined {
  return finish_reason === undefined ? undefined : isCutOff(finish_reason);
}

/** vLLM's, SGLang's and Anthropic's names for what a generation stopped on. */
const STOP_FIELDS = ["stop_sequence", "stop_reason", "matched_stop"];

/** The stop string, `null` if a token ended the completion, and `undefined` if the record does not say. */
function stopOf({ id = "", fields = {} }: PartOfRollout): Json | undefined {
  const given = STOP_FIELDS.map((name) => fields[name]).filter((value) => value !== undefined);
  const named = given.find((value) => value !== null) ?? given[0];
  const stop = named === undefined && isObject(fields.finish_reason) ? fields.finish_reason.matched : named;
  return Array.isArray(stop) ? stop[indexInRecord(id)] : stop;
}

/** The closing tag that the server stopped on and left out, if the text lacks it. */
export function removedStop(text: string, source: PartOfRollout): string {
  const stop = source.finish_reason === undefined || source.finish_reason === "stop" ? stopOf(source) : undefined;
  const [, name] = (typeof stop === "string" && /^\s*<\/([\w:-]{1,40})>\s*$/.exec(stop)) || [];
  return name === undefined || text.trimEnd().endsWith(`</${name}>`) ? "" : `</${name}>`;
}

/** OpenAI's API says only that the model stopped, so an answer's tag that is left open may have been the cause. */
export function likelyStop(text: string, source: PartOfRollout): string {
  if (source.finish_reason !== "stop" || !text.includes("<") || stopOf(source) !== undefined) return "";
  const [, name] = /^<(answer|guess|score|rubric)>/.exec(text.slice(text.lastIndexOf("<"))) ?? [];
  return name === undefined ? "" : `</${name}>`;
}
