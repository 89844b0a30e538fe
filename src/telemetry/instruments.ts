// Instruments that read their values when they are scraped, so that metrics cost the pipeline nothing.
import { Counter, Gauge, type Metric, Registry } from "prom-client";
import type { Histogram } from "./totals.js";

export type Labels = Record<string, string>;
export type Series<Value = number> = readonly [labels: Labels, value: Value];

const PREFIX = "rollscore_";

export class Instruments {
  readonly registry = new Registry();
  readonly counter = this.#adder(Counter);
  readonly gauge = this.#adder(Gauge);

  #adder(Kind: typeof Counter | typeof Gauge) {
    return (name: string, help: string, labelNames: string[], read: () => readonly Series[]): void => {
      const collect = (): void => {
        metric.reset();
        for (const [labels, value] of read()) metric.inc(labels, value);
      };
      const metric = new Kind({ name: PREFIX + name, help, labelNames, collect, registers: [this.registry] });
    };
  }

  histogram(shortName: string, help: string, read: () => readonly Series<Histogram>[]): void {
    const name = PREFIX + shortName;
    const values = () => read().flatMap(([labels, histogram]) => buckets(name, labels, histogram));
    // prom-client's own Histogram cannot be given bucket counts, but its registry takes any object that has `get`.
    const metric = { name, get: () => ({ name, help, type: "histogram", values: values() }) };
    this.registry.registerMetric(metric as unknown as Metric);
  }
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
