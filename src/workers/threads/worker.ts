// The entry point of each thread in the pool.

import { parentPort, threadId, workerData } from "node:worker_threads";
import { batchRecords } from "../../io/read/batch-records.js";
import type { Plan } from "../../model/plan.js";
import { waitForDecision } from "../../model/skip-mask.js";
import { ConfigError } from "../../util/errors.js";
import { listReward } from "../loading/listing.js";
import { parse } from "../parsing/parse.js";
import { Parsing } from "../parsing/parsing.js";
import type { RewardTraits } from "../where-terms-run.js";
import { Progress, Stage } from "./progress.js";
import type { OrConfigError, RewardListing, WorkerMessage, WorkerResult, WorkerTask } from "./protocol.js";
import { scoreAll } from "./scoring.js";
import { type Bound, bind } from "./terms.js";

const plan: Plan = workerData;

// Loading starts at once but is not awaited here: Piscina hides the errors of a module that fails to load.
const binding = bind(plan);
void binding.catch(() => {}).then(() => parentPort?.postMessage({ rollscore: "loaded" } satisfies WorkerMessage));

export async function traits(): Promise<OrConfigError<(RewardTraits | undefined)[][]>> {
  return whenBound(({ rubrics }) => rubrics.map((rubric) => rubric.traits));
}

export async function list(): Promise<OrConfigError<RewardListing[]>> {
  return whenBound(({ registry }) => registry.list().map(listReward));
}

export async function score(task: WorkerTask): Promise<WorkerResult> {
  const progress = new Progress(task.progress);
  progress.thread = threadId;
  progress.stage = Stage.loading;
  const bound = await binding;
  const records = await batchRecords(task.lines.bytes, task.lines.layout, plan);

  progress.stage = Stage.parsing;
  const parsing = new Parsing(bound.rules, task.lines, task.part);
  parse(parsing, records);
  const parsed = parsing.rollouts();
  progress.offer(parsed.length);
  if (task.part === undefined) {
    const assignment = parsing.assignment(task.arrivedAt);
    parentPort?.postMessage({ rollscore: "assigned", batch: task.batch, assignment } satisfies WorkerMessage);
  }

  const skipMask = task.lines.requests?.skipMask;
  if (skipMask !== undefined) waitForDecision(skipMask);

  progress.stage = Stage.scoring;
  const overflow = await scoreAll(parsed, { task, progress, rubrics: bound.rubrics, timed: plan.timed });
  await bound.logged();
  return overflow;
}

async function whenBound<Value>(read: (bound: Bound) => Value): Promise<OrConfigError<Value>> {
  try {
    const bound = await binding;
    await bound.logged();
    return { value: read(bound) };
  } catch (error) {
    if (error instanceof ConfigError) return { configError: error.message };
    throw error;
  }
}
