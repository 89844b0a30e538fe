// Writes a rollout's row once its scores are known, or its draft while some are still to come.
import type { ScoredRollout, TermResult } from "../core/batch.js";
import { bytesOf, type JsonWriter } from "../core/json-writer.js";
import type { Score } from "../core/records.js";
import { writeHead, writeTail } from "../core/row.js";
import { countedValue, isCorrect, type Rubric } from "../rewards/rubric.js";

/** All that a row is made from. A score is null until it is known. */
export interface Draft {
  id: string;
  key: string;
  kept: string;
  scores: (Score | null)[];
}

type Traits = Pick<ScoredRollout, "estimatorInput" | "finishReason" | "tokens">;

export function writeResult(
  out: JsonWriter,
  draft: Draft,
  rubric: Rubric,
  labels: DataView[],
  traits: Traits,
): ScoredRollout {
  const scores = draft.scores as Score[];
  const reward = rubric.reward(scores);
  const start = out.length;
  writeHead(out, draft.id, draft.key, reward);
  const gap = out.length;
  writeTail(out, labels, scores, draft.kept);
  return written(out, draft, traits, reward, false, start, gap);
}

/** The draft goes before the gap, and the payload for other processes after it. */
export function writeDraft(out: JsonWriter, draft: Draft, payload: string | Uint8Array, traits: Traits): ScoredRollout {
  const start = out.length;
  out.json(JSON.stringify([draft.id, draft.key, draft.kept, draft.scores]));
  const gap = out.length;
  if (typeof payload === "string") out.json(payload);
  else out.raw(new DataView(payload.buffer, payload.byteOffset, payload.length));
  return written(out, draft, traits, null, true, start, gap);
}

export function readDraft({ bytes, start, gap }: ScoredRollout): Draft {
  const [id, key, kept, scores] = JSON.parse(bytesOf(bytes, start, gap).toString());
  return { id, key, kept, scores };
}

function written(
  out: JsonWriter,
  { scores }: Draft,
  { estimatorInput, finishReason, tokens }: Traits,
  reward: number | null,
  suspended: boolean,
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
    suspended,
    bytes: out.view,
    start,
    gap,
    end: out.length,
  };
}

function termResult(score: Score | null): TermResult {
  const value = score && countedValue(score);
  if (score?.status === "scored")
    return { outcome: isCorrect(score) ? "correct" : "incorrect", value, timing: undefined };
  return { outcome: score?.status === "failed" ? score.code : "skipped", value, timing: undefined };
}
