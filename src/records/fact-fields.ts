// How facts travel from the workers: in a row, in the place of its kept fields.

import type { RolloutRecord } from "../model/rollout.js";
import type { ScoredRollout } from "../model/scored.js";
import { hashText } from "../util/hash.js";
import { bytesOf } from "../util/json-writer.js";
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

/** It cannot occur earlier in a row: scores hold no lists, and within a string its quotes would be escaped. */
const BEFORE_TEXTS = Buffer.from(`],"texts":`);

export function factFields(against: string | undefined): (rollout: RolloutRecord) => string {
  const path = against?.split(".");
  // A group's rollouts usually come together, and share their prompt.
  let last = { start: "", omitted: -1, end: "", json: "" };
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
    const { prompt, completion } = texts;
    if (prompt && (prompt.start !== last.start || prompt.omitted !== last.omitted || prompt.end !== last.end)) {
      last = { ...prompt, json: `"prompt":${JSON.stringify(prompt)},` };
    }
    return `,"facts":${packed},"texts":{${prompt ? last.json : ""}"completion":${JSON.stringify(completion)}}`;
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

/** Where a row's texts start. They are its last field. */
export function textsStart({ bytes, gap, end }: ScoredRollout): number {
  return gap + bytesOf(bytes, gap, end).indexOf(BEFORE_TEXTS) + BEFORE_TEXTS.length;
}
