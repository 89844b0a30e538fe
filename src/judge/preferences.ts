// What the paths of rubric learning know about a preference row.

import { isMessage } from "../model/messages.js";
import { readTranscript } from "../transcript/read.js";
import { isObject, type Json, valueAt } from "../util/json.js";

export const RUN_SETTINGS = [
  "standard_rm_pointwise",
  "rupo_pointwise",
  "rupo_pointwise_binary",
  "rupo_pointwise_advantage",
  "rupo_pointwise_advantage_binary",
] as const;
export type RunSetting = (typeof RUN_SETTINGS)[number];

/** A model's stored scores: chosen less rejected, over 100. */
export function baselineMargin(scores: Json | undefined, model: string | undefined): number | undefined {
  const stored = model === undefined ? undefined : valueAt(scores, [model]);
  const { chosen, rejected } = isObject(stored) ? stored : ({} as Record<string, undefined>);
  return Number.isFinite(chosen) && Number.isFinite(rejected) ? (Number(chosen) - Number(rejected)) / 100 : undefined;
}

/** A chosen or rejected response, which may be text or messages. */
export function responseText(response: Json | undefined): string | undefined {
  if (typeof response === "string") return response;
  const messages = [response].flat();
  return messages.length > 0 && messages.every(isMessage) ? readTranscript({ completion: messages }).reply : undefined;
}
