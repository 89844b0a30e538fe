// How facts travel from the workers: in a row, in the place of its kept fields.

import type { RolloutRecord } from "../model/rollout.js";
import { hashText } from "../util/hash.js";
import { type Facts, factsOf } from "./facts.js";
import { fieldAt } from "./read-record.js";

type Given<Name extends keyof Facts> = NonNullable<Facts[Name]> | null;

/** Without their names, which would cost more to write, hold and parse than the values do. */
export type PackedFacts = [
  reference: [start: string, omitted: number, end: string] | null,
  characters: Given<"characters">,
  digest: Given<"digest">,
  tokens: Given<"tokens">,
  finishReason: Given<"finishReason">,
  old: Given<"old">,
];

/** It leads into a row's last field, and cannot occur earlier: scores hold no lists, and within a string its quotes would be escaped. */
export const BEFORE_TEXTS = Buffer.from(`],"texts":`);

export function factFields(against: string | undefined): (rollout: RolloutRecord) => string {
  const path = against?.split(".");
  return (rollout) => {
    const { facts, texts } = factsOf(rollout, path && fieldAt(rollout, path));
    const { reference, characters, digest, tokens, finishReason, old } = facts;
    const expected = reference && [reference.start, reference.omitted, reference.end];
    const packed = JSON.stringify([
      expected,
      characters,
      digest === undefined ? null : hashText(digest),
      tokens,
      finishReason,
      old,
    ]);
    return `,"facts":${packed},"texts":${JSON.stringify(texts)}`;
  };
}

export function unpacked([reference, characters, digest, tokens, finishReason, old]: PackedFacts): Facts {
  return {
    reference: reference === null ? undefined : { start: reference[0], omitted: reference[1], end: reference[2] },
    characters: characters ?? undefined,
    digest: digest ?? undefined,
    tokens: tokens ?? undefined,
    finishReason: finishReason ?? undefined,
    old: old ?? undefined,
  };
}
