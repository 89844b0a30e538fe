// Runs the rubrics on a batch's rollouts, one by one, and reports each result as it has it.

import { completionText } from "../../model/messages.js";
import type { Failed, Score } from "../../model/output.js";
import { ScoredRollout } from "../../model/scored.js";
import { isSkipped } from "../../model/skip-mask.js";
import { traitsOf } from "../../model/traits.js";
import { TranscribedRollout } from "../../transcript/rollout.js";
import type { JsonWriter } from "../../util/json-writer.js";
import type { Parsed } from "../parsing/parsing.js";
import type { Lazy } from "../parsing/whole-group.js";
import { NO_TERM, type Progress } from "./progress.js";
import type { WorkerResult, WorkerTask } from "./protocol.js";
import { Stopwatch } from "./stopwatch.js";
import type { BoundRubric } from "./terms.js";

const ABORTED: Score = { status: "skipped", explanation: "the rollout was aborted" };
/** Stands for a score that another process will give. */
const PENDING: Score = { status: "skipped" };
const UNWANTED: Score = { status: "skipped" };

interface Work {
  task: WorkerTask;
  progress: Progress;
  rubrics: BoundRubric[];
  timed: boolean;
}

/** Stops early if the rest are taken back, or at a result that does not fit in the progress. */
export async function scoreAll(parsed: Parsed[], { task, progress, rubrics, timed }: Work): Promise<WorkerResult> {
  const skipMask = task.lines.requests?.skipMask;
  for (let index = 0; progress.claim(); index++) {
    const next = parsed[index] as Parsed;
    if (isSkipped(skipMask, next.line)) next.instead = UNWANTED;
    const rubric = rubrics[next.rubric] as BoundRubric;
    const stopwatch = timed ? new Stopwatch(task.arrivedAt) : undefined;
    const pending = callTerms(next, rubric, progress, index === 0 ? task.faults : undefined, stopwatch);
    const result = toResult(next, rubric, pending instanceof Promise ? await pending : pending, progress.rows);
    stopwatch?.note(result.terms);
    if (!progress.write(result)) return { stored: result.toStored(), terms: result.terms };
  }
  return undefined;
}

function callTerms(
  { rollout: record, instead }: Parsed,
  { rubric, terms, transcript }: BoundRubric,
  progress: Progress,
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
    progress.term = index;
    stopwatch?.start(index);
    const score = term(completion, rollout, progress);
    if (!(score instanceof Promise)) progress.term = NO_TERM;
    return stopwatch === undefined ? score : stopwatch.stopAfter(index, score);
  });
}

function toResult(parsed: Parsed, bound: BoundRubric, scores: Score[], out: JsonWriter): ScoredRollout {
  const { rollout, key, estimatorInput } = parsed;
  const naming = { id: rollout.id, key, kept: textOf(parsed.kept) };
  const traits = traitsOf(rollout, estimatorInput);
  if (parsed.payload === undefined || !(scores.includes(PENDING) || (bound.ranAhead && scores[0] !== ABORTED))) {
    return ScoredRollout.whole(out, naming, traits, scores, bound);
  }
  const known = scores.map((score) => (score === PENDING ? null : score));
  return ScoredRollout.partial(out, naming, traits, known, textOf(parsed.payload));
}

function textOf(text: Lazy): string {
  return typeof text === "string" ? text : text();
}
