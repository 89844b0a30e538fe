// Sums run in ascending order, so that the order in which rollouts arrived cannot change the last digit of a result.

export interface Moments {
  mean: number;
  /** The sample standard deviation, and 0 for a flat list. */
  std: number;
  flat: boolean;
}

export function sum(values: readonly number[]): number {
  let total = 0;
  for (const value of ascending(values)) total += value;
  return total;
}

/** The mean of an empty list is NaN. */
export function moments(values: readonly number[]): Moments {
  const sorted = ascending(values);
  const least = sorted[0] ?? Number.NaN;
  const most = sorted[sorted.length - 1] ?? Number.NaN;
  // Flatness compares the values themselves: the deviation of eight 0.2s is 3e-17, not 0.
  const flat = !(most - least > 1e-12 * Math.max(1, -least, most));
  if (flat) return { mean: (least + most) / 2, std: 0, flat };

  let total = 0;
  for (const value of sorted) total += value;
  const mean = total / sorted.length;
  let squares = 0;
  for (const value of sorted) squares += (value - mean) * (value - mean);
  return { mean, std: Math.sqrt(squares / (sorted.length - 1)), flat };
}

export function ascending(values: readonly number[]): number[] {
  if (values.length > 16) return values.toSorted((a, b) => a - b);
  // For a usual group, the built-in sort's start-up is most of its time.
  const sorted = values.slice();
  for (let next = 1; next < sorted.length; next++) {
    const value = sorted[next] as number;
    let at = next;
    for (; at > 0 && (sorted[at - 1] as number) > value; at--) sorted[at] = sorted[at - 1] as number;
    sorted[at] = value;
  }
  return sorted;
}
