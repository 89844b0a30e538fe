// The pieces that panels' queries are made of.

/** The filters that the dashboards' variables set. */
export const RUN = 'run=~"$run"';
export const TASK = `${RUN}, task=~"$task"`;

export function rate(metric: string, filter = "", by = ""): string {
  return `sum${by && ` by (${by})`} (rate(rollscore_${metric}${filter && `{${filter}}`}[$__rate_interval]))`;
}

export function level(metric: string): string {
  return `sum (rollscore_${metric})`;
}

/** The part of a counter's rate that also matches `part`. */
export function share(metric: string, part: string, whole: string, by = ""): string {
  return `${rate(metric, `${whole}, ${part}`, by)} / ${rate(metric, whole, by)}`;
}

/** From totals kept by sign, since a sum that falls would be read as a restart. */
export function signedMean(magnitudes: string, count: string, by = ""): string {
  const side = (sign: string): string => rate(magnitudes, `${TASK}, sign="${sign}"`, by);
  return `(${side("positive")} - ${side("negative")}) / ${count}`;
}

/** Of a histogram whose values are never negative. */
export function mean(histogram: string, filter = "", by = ""): string {
  return `${rate(`${histogram}_sum`, filter, by)} / ${rate(`${histogram}_count`, filter, by)}`;
}

export function quantile(share: number, histogram: string, filter = "", by = ""): string {
  return `histogram_quantile(${share}, ${rate(`${histogram}_bucket`, filter, by ? `le, ${by}` : "le")})`;
}
