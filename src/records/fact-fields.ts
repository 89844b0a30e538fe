// How facts travel from the workers: in a row, in the place of its kept fields.

import type { FactOptions } from "../model/plan.js";
import type { RolloutRecord, TranscriptSettings } from "../model/rollout.js";
import { hashText } from "../util/hash.js";
import { type Facts, factsOf } from "./facts.js";
import { fieldAt } from "./read-record.js";

/** It leads into a row's last field, and cannot occur earlier: no score has that key, and within a string its quotes would be escaped. */
export const BEFORE_TEXTS = Buffer.from(`],"texts":`);

export function factFields(
  { against, whole }: FactOptions,
  transcript: TranscriptSettings,
): (rollout: RolloutRecord) => string {
  const path = against?.split(".");
  return (rollout) => {
    const { facts, texts } = factsOf(rollout, path && fieldAt(rollout, path), transcript, whole);
    const { reference, characters, digest, tokens, finishReason, old } = facts;
    const packed = [reference, characters, digest === undefined ? digest : hashText(digest), tokens, finishReason, old];
    return `,"facts":${JSON.stringify(packed)},"texts":${JSON.stringify(texts)}`;
  };
}

/** In a row, facts are a list in this order. */
export type PackedFacts = [
  string | null,
  number | null,
  string | null,
  number | null,
  string | null,
  Facts["old"] | null,
];

export function unpacked([reference, characters, digest, tokens, finishReason, old]: PackedFacts): Facts {
  return {
    reference: reference ?? undefined,
    characters: characters ?? undefined,
    digest: digest ?? undefined,
    tokens: tokens ?? undefined,
    finishReason: finishReason ?? undefined,
    old: old ?? undefined,
  };
}
