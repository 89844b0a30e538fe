// How facts travel from the workers: in a row, in the place of its kept fields.

import type { FactOptions } from "../model/plan.js";
import type { RolloutRecord, TranscriptSettings } from "../model/rollout.js";
import type { Json } from "../util/json.js";
import { type Facts, factsOf } from "./facts.js";
import { fieldAt } from "./read-record.js";

/** In a row, facts are a list in this order. */
const FACT_NAMES = ["reference", "characters", "digest", "tokens", "finishReason", "old"] as const;

/** It leads into a row's last field, and cannot occur earlier: no score has that key, and within a string its quotes would be escaped. */
export const BEFORE_TEXTS = Buffer.from(`],"texts":`);

export function factFields(
  { against, whole }: FactOptions,
  transcript: TranscriptSettings,
): (rollout: RolloutRecord) => string {
  const path = against?.split(".");
  return (rollout) => {
    const { facts, texts } = factsOf(rollout, path && fieldAt(rollout, path), transcript, whole);
    return `,"facts":${JSON.stringify(FACT_NAMES.map((name) => facts[name]))},"texts":${JSON.stringify(texts)}`;
  };
}

export function unpacked(values: Json[]): Facts {
  return Object.fromEntries(FACT_NAMES.map((name, at) => [name, values[at] ?? undefined]));
}
