// The entry point of each thread in the pool.
import { parentPort, threadId, workerData } from "node:worker_threads";
import { ConfigError } from "../core/errors.js";
import type { Plan } from "../core/plan.js";
import { waitForDecision } from "../core/screen.js";
import { Ledger, Stage } from "./ledger.js";
import { listReward } from "./listing.js";
import { parserFor } from "./parse.js";
import { Parsing, Rules } from "./parsing.js";
import type { Loaded, RewardListing, Task, TaskResult, WorkerMessage } from "./protocol.js";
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
  const overflow = await scoreAll(parsed, { task, ledger, rubrics: bound.rubrics, timed: plan.timed });
  await bound.logged();
  return overflow;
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
