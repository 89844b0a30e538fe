// Shows a monitor to Prometheus. Closed lists of labels start at 0, since `rate` misses a series' first value.

import type { Registry } from "prom-client";
import { CLOSINGS } from "../model/closing.js";
import type { PoolLoad } from "../model/events.js";
import { FINISH_REASONS } from "../model/finish-reason.js";
import { JUDGE_OUTCOMES } from "../model/judging.js";
import { FAILURE_CODES } from "../model/reward-error.js";
import { sumOf } from "../util/lists.js";
import type { CallTally } from "./call-tally.js";
import { Instruments, type Series } from "./instruments.js";
import type { Monitor } from "./monitor.js";
import { DISCARDS } from "./tally.js";
import { SPREADS, type TaskTally, type TermTally } from "./task-tally.js";
import type { Counts, Histogram, SignedTotal } from "./totals.js";

const TASK = ["run", "task"];
const TERM = [...TASK, "function"];

/** What only a server has to show. */
export interface ServerLoad {
  bufferedBytes: number;
  queuedRecords: number;
  unacknowledged: Iterable<[run: string, groups: number]>;
  responses: ReadonlyMap<string, Counts<number>>;
  fallbacks: Counts<string>;
}

/** What is read when metrics are asked for, rather than counted. */
export interface Gauges {
  pool(): PoolLoad;
  server?: (() => ServerLoad) | undefined;
}

export function metricsRegistry(monitor: Monitor, gauges: Gauges): Registry {
  const instruments = new Instruments();
  learning(instruments, monitor);
  keepingUp(instruments, monitor, gauges);
  judging(instruments, monitor);
  if (gauges.server !== undefined) serving(instruments, gauges.server);
  return instruments.registry;
}

function learning(add: Instruments, monitor: Monitor): void {
  const byTask = <Value>(read: (task: TaskTally) => Series<Value>[]): Series<Value>[] =>
    within("run", monitor.runs, ({ tasks }) => within("task", tasks, read));
  const byTerm = (read: (term: TermTally) => Series[]) => byTask(({ terms }) => within("function", terms, read));
  const histogram = (name: string, help: string, read: (task: TaskTally) => Histogram): void =>
    add.histogram(name, help, () => byTask((task) => only(read(task))));

  add.counter("rollouts_received_total", "Rollouts read and scored.", [...TASK, "finish_reason"], () =>
    byTask(({ received }) => each("finish_reason", FINISH_REASONS, (reason) => received.get(reason))),
  );
  add.counter("rollouts_emitted_total", "Rows written.", [...TASK, "status"], () =>
    byTask(({ emitted }) => within("status", Object.entries(emitted), only)),
  );
  add.counter("scores_total", "Scores of each term.", [...TERM, "outcome"], () =>
    byTerm(({ outcomes }) => [
      ...each("outcome", ["correct", "incorrect", "shaped", "skipped"] as const, (outcome) => outcomes.get(outcome)),
      [{ outcome: "failed" }, sumOf(FAILURE_CODES, (code) => outcomes.get(code))],
    ]),
  );
  add.counter("score_changes_total", "Values of a term that differed from its last.", TERM, () =>
    byTerm(({ changes }) => only(changes)),
  );
  add.counter("reward_magnitude_total", "Sum of the rewards of each sign.", [...TASK, "sign"], () =>
    byTask(({ rewardTotal }) => bySign(rewardTotal)),
  );
  add.counter("score_magnitude_total", "Sum of each term's values of each sign.", [...TERM, "sign"], () =>
    byTerm(({ values }) => bySign(values)),
  );
  add.counter("groups_finished_total", "Groups finished.", [...TASK, "closed_by", "spread"], () =>
    byTask(({ groups }) =>
      CLOSINGS.flatMap((closed_by) =>
        SPREADS.map((spread): Series => [{ closed_by, spread }, groups.get(closed_by)?.get(spread) ?? 0]),
      ),
    ),
  );
  histogram("reward", "Rewards of scored rollouts.", ({ rewards }) => rewards);
  histogram("group_reward_stddev", "Sample deviation of each group's rewards.", ({ deviations }) => deviations);
  histogram("advantage_magnitude", "Absolute advantages of scored rollouts.", ({ advantages }) => advantages);
  histogram("completion_tokens", "Lengths of the completions that state theirs.", ({ tokens }) => tokens);
  histogram("group_fill_seconds", "From a group's first rollout to its closing.", ({ fills }) => fills);
  histogram("group_lag_seconds", "From a group's closing to its emission.", ({ lags }) => lags);
  add.gauge("step", "The training step last seen.", ["run"], () =>
    within("run", monitor.runs, ({ step }) => (step === undefined ? [] : only(step))),
  );
}

function keepingUp(add: Instruments, monitor: Monitor, { pool, server }: Gauges): void {
  const { discarded } = monitor;
  const byFunction = <Value>(read: (calls: CallTally) => Series<Value>[]) => within("function", monitor.calls, read);

  add.counter("rollouts_discarded_total", "Input that gave no row.", ["reason"], () =>
    each("reason", DISCARDS, (reason) => discarded.get(reason)),
  );
  add.counter("score_failures_total", "Failed scores, by cause.", ["function", "code"], () =>
    byFunction(({ failures }) => each("code", FAILURE_CODES, (code) => failures.get(code))),
  );
  add.histogram("queue_duration_seconds", "From a rollout's arrival to the start of a call.", () =>
    byFunction(({ waited }) => only(waited)),
  );
  add.histogram("score_duration_seconds", "Length of each call.", () => byFunction(({ took }) => only(took)));
  add.gauge("groups_open", "Groups waiting for more rollouts.", [], () =>
    only(sumOf(monitor.runs.values(), ({ openGroups }) => openGroups)),
  );
  add.gauge("calls_queued", "Rollouts taken in and not yet scored.", [], () =>
    only(pool().rollouts + (server?.().queuedRecords ?? 0)),
  );
  add.gauge("buffered_bytes", "Memory held by unscored input, open groups and unacknowledged groups.", [], () => {
    const open = sumOf(monitor.runs.values(), ({ open }) => sumOf(open, ({ bytes }) => bytes));
    return only(pool().bytes + open + (server?.().bufferedBytes ?? 0));
  });
  add.gauge("workers", "Threads in the pool.", [], () => only(pool().workers));
  add.gauge("sandboxes", "How many sandboxes a term that runs in them shares.", ["function"], () =>
    within("function", monitor.sandboxes, only),
  );
  add.counter("rollouts_recorded_total", "Rollouts that --record saved or left out.", ["outcome"], () =>
    within("outcome", Object.entries(monitor.recorded), only),
  );
  add.counter("input_paused_seconds_total", "Time for which input was made to wait.", [], () =>
    only(monitor.pausedSeconds),
  );
  add.counter("worker_busy_seconds_total", "Time for which workers had a job.", [], () => only(pool().busySeconds));
  add.counter("worker_restarts_total", "Workers replaced.", ["reason"], () =>
    within("reason", Object.entries(pool().restarts), only),
  );
  add.gauge("resident_memory_bytes", "Memory of the process.", [], () => only(process.memoryUsage.rss()));
}

function judging(add: Instruments, { judging: terms }: Monitor): void {
  add.counter("judge_requests_total", "Requests to judges.", ["function", "outcome"], () =>
    within("function", terms, ({ outcomes }) => each("outcome", JUDGE_OUTCOMES, (outcome) => outcomes.get(outcome))),
  );
  add.counter("judge_tokens_total", "Tokens that judges report.", ["function", "kind"], () =>
    within("function", terms, ({ tokens }) => within("kind", Object.entries(tokens), only)),
  );
  add.histogram("judge_duration_seconds", "Length of each answered request.", () =>
    within("function", terms, ({ took }) => only(took)),
  );
}

function serving(add: Instruments, load: () => ServerLoad): void {
  add.counter("http_responses_total", "Requests answered.", ["route", "status"], () =>
    within("route", load().responses, (statuses) => within("status", statuses, only)),
  );
  add.counter("fallbacks_total", "Unscored rollouts answered with the fallback reward.", ["route"], () =>
    within("route", load().fallbacks, only),
  );
  add.gauge("groups_unacknowledged", "Finished groups that wait for their consumer.", ["run"], () =>
    within("run", load().unacknowledged, only),
  );
}

function only<Value>(value: Value): Series<Value>[] {
  return [[{}, value]];
}

/** The series of each item, with its name under one more label. */
function within<Item, Value>(
  label: string,
  items: Iterable<readonly [string | number, Item]>,
  read: (item: Item) => Series<Value>[],
): Series<Value>[] {
  return [...items].flatMap(([name, item]) =>
    read(item).map(([labels, value]): Series<Value> => [{ [label]: String(name), ...labels }, value]),
  );
}

function each<Name extends string>(label: string, names: readonly Name[], read: (name: Name) => number): Series[] {
  return names.map((name) => [{ [label]: name }, read(name)]);
}

function bySign({ positive, negative }: SignedTotal): Series[] {
  return within("sign", Object.entries({ positive, negative }), only);
}
