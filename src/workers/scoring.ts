// Runs the rubrics on a batch's rollouts, one by one, and enters each result in the ledger.
import { FINISH_REASONS, type FinishReason, NO_TOKENS, type ScoredRollout, withOwnBytes } from "../core/batch.js";
import type { JsonWriter } from "../core/json-writer.js";
import { completionText } from "../core/messages.js";
import { isCutOff } from "../core/read-record.js";
import type { Failed, Score } from "../core/records.js";
import { isUnwanted } from "../core/screen.js";
import { TranscribedRollout } from "../transcript/rollout.js";
import { type Ledger, NO_TERM } from "./ledger.js";
import type { Parsed } from "./parsing.js";
import type { Task, TaskResult } from "./protocol.js";
import { writeDraft, writeResult } from "./results.js";
import { Stopwatch } from "./stopwatch.js";
import type { BoundRubric } from "./terms.js";
import type { Lazy } from "./whole-group.js";

const ABORTED: Score = { status: "skipped", explanation: "the rollout was aborted" };
/** Stands for a score that another process will give. */
const PENDING: Score = { status: "skipped" };
const UNWANTED: Score = { status: "skipped" };

interface Work {
  task: Task;
  ledger: Ledger;
  rubrics: BoundRubric[];
  timed: boolean;
}

/** Stops early if the rest are taken back, or at a result that does not fit in the ledger. */
export async function scoreAll(parsed: Parsed[], { task, ledger, rubrics, timed }: Work): Promise<TaskResult> {
  const screen = task.lines.requests?.screen;
  for (let index = 0; ledger.claim(); index++) {
    const next = parsed[index] as Parsed;
    if (isUnwanted(screen, next.line)) next.instead = UNWANTED;
    const rubric = rubrics[next.rubric] as BoundRubric;
    const stopwatch = timed ? new Stopwatch(task.arrivedAt) : undefined;
    const pending = callTerms(next, rubric, ledger, index === 0 ? task.faults : undefined, stopwatch);
    const result = toResult(next, rubric, pending instanceof Promise ? await pending : pending, ledger.rows);
    stopwatch?.note(result.terms);
    if (!ledger.write(result)) return withOwnBytes(result);
  }
  return undefined;
}

function callTerms(
  { rollout: record, instead }: Parsed,
  { rubric, terms, transcript }: BoundRubric,
  ledger: Ledger,
  faults: ReadonlyMap<number, Failed> | undefined,
  stopwatch: Stopwatch | undefined,
): Score[] | Promise<Score[]> {
  if (instead !== undefined) return terms.map(() => instead);
  if (record.finish_reason === "abort") return terms.map(() => ABORTED);
  const rollout = new TranscribedRollout(record, transcript);
  const completion = completionText(rollout.completion);
  return rubric.score((index) => {
    const fault = faults?.get(index);
    if (fault !== undefined) return fault;
    const term = terms[index];
    if (term === undefined) return PENDING;
    ledger.term = index;
    stopwatch?.start(index);
    const score = term(completion, rollout, ledger);
    if (!(score instanceof Promise)) ledger.term = NO_TERM;
    return stopwatch === undefined ? score : stopwatch.stopAfter(index, score);
  });
}

function toResult(parsed: Parsed, bound: BoundRubric, scores: Score[], out: JsonWriter): ScoredRollout {
  const { rollout, key, estimatorInput } = parsed;
  const naming = { id: rollout.id, key, kept: textOf(parsed.kept) };
  const traits = {
    estimatorInput,
    finishReason: knownReason(rollout.finish_reason),
    tokens: rollout.completion_tokens ?? NO_TOKENS,
  };
  if (parsed.payload === undefined || !(scores.includes(PENDING) || (bound.ranAhead && scores[0] !== ABORTED))) {
    return writeResult(out, naming, scores, bound, traits);
  }
  const known = scores.map((score) => (score === PENDING ? null : score));
  return writeDraft(out, naming, known, textOf(parsed.payload), traits);
}

function textOf(text: Lazy): string {
  return typeof text === "string" ? text : text();
}

function knownReason(reason: string | undefined): FinishReason {
  if (reason === undefined) return "none";
  return FINISH_REASONS.find((known) => known === reason) ?? (isCutOff(reason) ? "length" : "other");
}
