// The entry point of each thread in the pool.
import { parentPort, threadId, workerData } from "node:worker_threads";
import type { Plan } from "../../model/plan.js";
import { waitForDecision } from "../../model/skip-mask.js";
import { ConfigError } from "../../util/errors.js";
import { listReward } from "../loading/listing.js";
import { parserFor } from "../parsing/parse.js";
import { Parsing, Rules } from "../parsing/parsing.js";
import { Progress, Stage } from "./progress.js";
import type { OrConfigError, RewardListing, WorkerMessage, WorkerResult, WorkerTask } from "./protocol.js";
import { scoreAll } from "./scoring.js";
import { type Bound, bind } from "./terms.js";

const plan: Plan = workerData;
const rules = new Rules(plan);

// Loading starts at once but is not awaited here: Piscina hides the errors of a module that fails to load.
const binding = bind(plan).then((bound) => {
  rules.hosted = bound.rubrics.map(({ terms }) => terms.includes(undefined));
  return bound;
});
void binding.catch(() => {}).then(() => parentPort?.postMessage({ rollscore: "loaded" } satisfies WorkerMessage));

/** For each term of each rubric, whether it runs in another process. */
export async function check(): Promise<OrConfigError<boolean[][]>> {
  return whenBound(({ rubrics }) => rubrics.map(({ terms }) => terms.map((term) => term === undefined)));
}

export async function list(): Promise<OrConfigError<RewardListing[]>> {
  return whenBound(({ registry }) => registry.list().map(listReward));
}

export async function score(task: WorkerTask): Promise<WorkerResult> {
  const progress = new Progress(task.progress);
  progress.thread = threadId;
  progress.stage = Stage.loading;
  const bound = await binding;
  const parse = await parserFor(task.lines, plan);

  progress.stage = Stage.parsing;
  const parsing = new Parsing(rules, task.lines, task.part);
  parse(parsing);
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
