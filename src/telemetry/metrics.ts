// Shows a tally to Prometheus. Nothing here runs until a scrape, so metrics cost the pipeline nothing.
import { Counter, Gauge, type Metric, Registry } from "prom-client";
import type { Tally } from "./tally.js";
import { SPREADS, type TaskTally, type TermTally } from "./task-tally.js";
import type { Histogram, SignedTotal } from "./totals.js";

type Labels = Record<string, string>;
type Sample = readonly [labels: Labels, value: number];

const PREFIX = "rollscore_";

export function metricsRegistry(tally: Tally, workers: number): Registry {
  const registry = new Registry();
  const byTask = <Value>(read: (task: TaskTally) => (readonly [Labels, Value])[]) =>
    [...tally.tasks].flatMap(([task, totals]) =>
      read(totals).map(([labels, value]) => [{ run: "default", task, ...labels }, value] as const),
    );
  const byTerm = (read: (term: TermTally) => Sample[]) =>
    byTask(({ terms }) =>
      [...terms].flatMap(([name, term]) =>
        read(term).map(([labels, value]): Sample => [{ function: name, ...labels }, value]),
      ),
    );

  const counter = (name: string, help: string, labelNames: string[], samples: () => readonly Sample[]): void => {
    const collect = (): void => {
      metric.reset();
      for (const [labels, value] of samples()) metric.inc(labels, value);
    };
    const metric = new Counter({ name: PREFIX + name, help, labelNames, collect, registers: [registry] });
  };
  const gauge = (name: string, help: string, read: () => number): void => {
    const metric: Gauge = new Gauge({
      name: PREFIX + name,
      help,
      collect: () => metric.set(read()),
      registers: [registry],
    });
  };
  const histogram = (name: string, help: string, read: (task: TaskTally) => Histogram): void => {
    const values = () =>
      byTask((task) => [[{}, read(task)]]).flatMap(([labels, counts]) => buckets(PREFIX + name, labels, counts));
    // prom-client's own Histogram cannot be given bucket counts, but its registry takes any object that has `get`.
    const metric = {
      name: PREFIX + name,
      get: () => ({ name: PREFIX + name, help, type: "histogram", values: values() }),
    };
    registry.registerMetric(metric as unknown as Metric);
  };

  const task = ["run", "task"];
  counter("rollouts_received_total", "Rollouts read and scored.", [...task, "finish_reason"], () =>
    byTask(({ received }) => labelled("finish_reason", received)),
  );
  counter("rollouts_emitted_total", "Rows written.", [...task, "status"], () =>
    byTask(({ emitted }) => labelled("status", Object.entries(emitted))),
  );
  counter("rollouts_discarded_total", "Input that gave no row.", ["reason"], () =>
    labelled("reason", Object.entries({ rejected: tally.rejected, flat: tally.droppedFlat })),
  );
  counter("scores_total", "Scores of each term.", [...task, "function", "outcome"], () =>
    byTerm(({ outcomes, failures }) =>
      [...outcomes].map(([name, n]) => [{ outcome: failures.has(name) ? "failed" : name }, n]),
    ),
  );
  counter("score_failures_total", "Failed scores, by cause.", ["function", "code"], () =>
    byTerm(({ outcomes, failures }) =>
      labelled(
        "code",
        [...outcomes].filter(([name]) => failures.has(name)),
      ),
    ).map(([{ run: _run, task: _task, ...labels }, count]) => [labels, count]),
  );
  counter("reward_magnitude_total", "Sum of the rewards of each sign.", [...task, "sign"], () =>
    byTask(({ rewardTotal }) => bySign(rewardTotal)),
  );
  counter("score_magnitude_total", "Sum of each term's values of each sign.", [...task, "function", "sign"], () =>
    byTerm(({ values }) => bySign(values)),
  );
  counter("groups_finished_total", "Groups finished.", [...task, "closed_by", "spread"], () =>
    byTask(({ groups }) =>
      [...groups].flatMap(([closed_by, counts]) =>
        SPREADS.map((spread): Sample => [{ closed_by, spread }, counts.get(spread)]),
      ),
    ),
  );
  counter("worker_restarts_total", "Workers replaced.", ["reason"], () =>
    (["timeout", "crashed"] as const).map((reason) => [{ reason }, tally.restarts.get(reason)]),
  );
  histogram("reward", "Rewards of scored rollouts.", ({ rewards }) => rewards);
  histogram("group_reward_stddev", "Sample deviation of each group's rewards.", ({ deviations }) => deviations);
  histogram("advantage_magnitude", "Absolute advantages of scored rollouts.", ({ advantages }) => advantages);
  gauge("groups_open", "Groups waiting for more rollouts.", () => tally.openGroups);
  gauge("workers", "Threads in the pool.", () => workers);
  return registry;
}

function labelled(label: string, counts: Iterable<[string, number]>): Sample[] {
  return [...counts].map(([name, count]) => [{ [label]: name }, count]);
}

function bySign({ positive, negative }: SignedTotal): Sample[] {
  return labelled("sign", Object.entries({ positive, negative }));
}

function buckets(name: string, labels: Labels, { bounds, counts, sum }: Histogram) {
  let total = 0;
  const cumulative = [...counts].map((count, index) => {
    total += count;
    return { metricName: `${name}_bucket`, labels: { ...labels, le: String(bounds[index] ?? "+Inf") }, value: total };
  });
  return [
    ...cumulative,
    { metricName: `${name}_sum`, labels, value: sum },
    { metricName: `${name}_count`, labels, value: total },
  ];
}
