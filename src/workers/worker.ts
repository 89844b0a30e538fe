// The entry point of each thread in the pool.
import { parentPort, threadId, workerData } from "node:worker_threads";
import { FINISH_REASONS, type FinishReason, NO_TOKENS, type ScoredRollout, withOwnBytes } from "../core/batch.js";
import { ConfigError } from "../core/errors.js";
import type { JsonWriter } from "../core/json-writer.js";
import { completionText } from "../core/messages.js";
import type { Plan } from "../core/plan.js";
import type { Failed, Score } from "../core/records.js";
import { isUnwanted, waitForDecision } from "../core/screen.js";
import { Ledger, NO_TERM, Stage } from "./ledger.js";
import { listReward } from "./listing.js";
import { parserFor } from "./parse.js";
import { type Parsed, Parsing, Rules } from "./parsing.js";
import type { Loaded, RewardListing, Task, TaskResult, WorkerMessage } from "./protocol.js";
import { writeDraft, writeResult } from "./results.js";
import { Stopwatch } from "./stopwatch.js";
import { type Bound, type BoundRubric, bind } from "./terms.js";

const plan: Plan = workerData;
const rules = new Rules(plan);
const ABORTED: Score = { status: "skipped", explanation: "the rollout was aborted" };
/** Stands for a score that another process will give. */
const PENDING: Score = { status: "skipped" };
const UNWANTED: Score = { status: "skipped" };

// Loading starts at once but is not awaited here: Piscina hides the errors of a module that fails to load.
const binding = bind(plan).then((bound) => {
  rules.hosted = bound.rubrics.map(({ terms }) => terms.includes(undefined));
  return bound;
});
void binding.catch(() => {}).then(() => parentPort?.postMessage({ rollscore: "loaded" } satisfies WorkerMessage));

/** For each term of each rubric, whether it runs in another process. */
export async function check(): Promise<Loaded<boolean[][]>> {
  return whenBound(({ rubrics }) => rubrics.map(({ terms }) => terms.map((term) => term === undefined)));
}

export async function list(): Promise<Loaded<RewardListing[]>> {
  return whenBound(({ registry }) => registry.list().map(listReward));
}

export async function score(task: Task): Promise<TaskResult> {
  const ledger = new Ledger(task.ledger);
  ledger.thread = threadId;
  ledger.stage = Stage.loading;
  const bound = await binding;
  const parse = await parserFor(task.lines, plan);

  ledger.stage = Stage.parsing;
  const parsing = new Parsing(rules, task.lines, task.part);
  parse(parsing);
  const parsed = parsing.rollouts();
  ledger.offer(parsed.length);
  if (task.part === undefined) {
    const placement = parsing.placement(task.arrivedAt);
    parentPort?.postMessage({ rollscore: "placed", batch: task.batch, placement } satisfies WorkerMessage);
  }

  const screen = task.lines.requests?.screen;
  if (screen !== undefined) waitForDecision(screen);

  ledger.stage = Stage.scoring;
  let overflow: TaskResult;
  for (let index = 0; overflow === undefined && ledger.claim(); index++) {
    const next = parsed[index] as Parsed;
    if (isUnwanted(screen, next.line)) next.instead = UNWANTED;
    const rubric = bound.rubrics[next.rubric] as BoundRubric;
    const stopwatch = plan.timed ? new Stopwatch(task.arrivedAt) : undefined;
    const pending = callTerms(next, rubric, ledger, index === 0 ? task.faults : undefined, stopwatch);
    const result = toResult(next, rubric, pending instanceof Promise ? await pending : pending, ledger.rows);
    stopwatch?.note(result.terms);
    if (!ledger.write(result)) overflow = withOwnBytes(result);
  }
  await bound.logged();
  return overflow;
}

function callTerms(
  { rollout, instead }: Parsed,
  { rubric, terms }: BoundRubric,
  ledger: Ledger,
  faults: ReadonlyMap<number, Failed> | undefined,
  stopwatch: Stopwatch | undefined,
): Score[] | Promise<Score[]> {
  if (instead !== undefined) return terms.map(() => instead);
  if (rollout.finish_reason === "abort") return terms.map(() => ABORTED);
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
  const { rollout, key, kept, estimatorInput, payload } = parsed;
  const naming = { id: rollout.id, key, kept };
  const traits = {
    estimatorInput,
    finishReason: knownReason(rollout.finish_reason),
    tokens: rollout.completion_tokens ?? NO_TOKENS,
  };
  if (payload === undefined || !(scores.includes(PENDING) || (bound.ranAhead && scores[0] !== ABORTED))) {
    return writeResult(out, naming, scores, bound, traits);
  }
  const known = scores.map((score) => (score === PENDING ? null : score));
  return writeDraft(out, naming, known, payload, traits);
}

function knownReason(reason: string | undefined): FinishReason {
  return reason === undefined ? "none" : (FINISH_REASONS.find((known) => known === reason) ?? "other");
}

async function whenBound<Value>(read: (bound: Bound) => Value): Promise<Loaded<Value>> {
  try {
    const bound = await binding;
    await bound.logged();
    return { value: read(bound) };
  } catch (error) {
    if (error instanceof ConfigError) return { configError: error.message };
    throw error;
  }
}
