// Writes a rollout's row once its scores are known, or its draft while some are still to come.
//
// Before its gap, a draft has three lines: the row's name, the scores so far (or nothing), and the kept fields. The first
// and the last go into the row as they are. After the gap comes the payload for other processes.

import type { Score } from "../model/rollout.js";
import { writeName, writeReward, writeScores } from "../model/row.js";
import type { ScoredRollout, TermResult } from "../model/scored.js";
import { countedValue, type Rubric, verdictIn } from "../rewards/rubric.js";
import { NEWLINE } from "../util/bytes.js";
import { bytesOf, type JsonWriter, type Literal } from "../util/json-writer.js";

/** What a row takes from its rollout. */
export interface Naming {
  id: string;
  key: string;
  kept: string;
}

/** A score is null until it is known. */
export type PartialScores = (Score | null)[];

/** A rubric, and what precedes each of its scores in a row. */
export interface RowFormat {
  rubric: Rubric;
  labels: Literal[];
}

type Traits = Pick<ScoredRollout, "estimatorInput" | "finishReason" | "tokens">;

export function writeResult(
  out: JsonWriter,
  { id, key, kept }: Naming,
  scores: Score[],
  { rubric, labels }: RowFormat,
  traits: Traits,
): ScoredRollout {
  const reward = rubric.reward(scores);
  const start = out.length;
  writeName(out, id, key);
  writeReward(out, reward);
  const gap = out.length;
  writeScores(out, labels, scores);
  if (kept !== "") out.json(kept);
  out.char("}");
  return written(out, scores, traits, reward, false, start, gap);
}

export function writeDraft(
  out: JsonWriter,
  { id, key, kept }: Naming,
  scores: PartialScores,
  payload: string,
  traits: Traits,
): ScoredRollout {
  const start = out.length;
  writeName(out, id, key);
  writeScoresLine(out, scores);
  out.json(kept);
  const gap = out.length;
  out.json(payload);
  return written(out, scores, traits, null, true, start, gap);
}

export function draftScores({ bytes, start, terms }: ScoredRollout): PartialScores {
  const from = lineEnd(bytes, start) + 1;
  const to = lineEnd(bytes, from);
  return from === to ? terms.map(() => null) : JSON.parse(bytesOf(bytes, from, to).toString());
}

/** The same draft with more scores. */
export function rewriteDraft(out: JsonWriter, draft: ScoredRollout, scores: PartialScores): ScoredRollout {
  const start = out.length;
  const nameEnd = lineEnd(draft.bytes, draft.start);
  out.raw(draft.bytes, draft.start, nameEnd);
  writeScoresLine(out, scores);
  out.raw(draft.bytes, lineEnd(draft.bytes, nameEnd + 1) + 1, draft.end);
  return written(out, scores, draft, null, true, start, out.length - (draft.end - draft.gap));
}

export function finishDraft(
  out: JsonWriter,
  draft: ScoredRollout,
  scores: Score[],
  { rubric, labels }: RowFormat,
): ScoredRollout {
  const reward = rubric.reward(scores);
  const start = out.length;
  const nameEnd = lineEnd(draft.bytes, draft.start);
  out.raw(draft.bytes, draft.start, nameEnd);
  writeReward(out, reward);
  const gap = out.length;
  writeScores(out, labels, scores);
  out.raw(draft.bytes, lineEnd(draft.bytes, nameEnd + 1) + 1, draft.gap);
  out.char("}");
  return written(out, scores, draft, reward, false, start, gap);
}

function writeScoresLine(out: JsonWriter, scores: PartialScores): void {
  out.char("\n");
  if (scores.some((score) => score !== null)) out.json(JSON.stringify(scores));
  out.char("\n");
}

function lineEnd(bytes: DataView, from: number): number {
  let at = from;
  while (bytes.getUint8(at) !== NEWLINE) at++;
  return at;
}

function written(
  out: JsonWriter,
  scores: PartialScores,
  { estimatorInput, finishReason, tokens }: Traits,
  reward: number | null,
  partial: boolean,
  start: number,
  gap: number,
): ScoredRollout {
  const terms = scores.map(termResult);
  return {
    reward,
    terms,
    estimatorInput,
    finishReason,
    tokens,
    partial,
    bytes: out.view,
    start,
    gap,
    end: out.length,
  };
}

function termResult(score: Score | null): TermResult {
  const value = score && countedValue(score);
  if (score?.status === "scored") {
    const correct = verdictIn(score);
    return { outcome: correct === null ? "shaped" : correct ? "correct" : "incorrect", value, timing: undefined };
  }
  return { outcome: score?.status === "failed" ? score.code : "skipped", value, timing: undefined };
}
