// Rows do not say what each term weighed. But a reward is the weighted sum of its terms, so the weights can be solved for.
import { sumOf } from "../../util/lists.js";
import type { WithinGroups } from "./moments.js";

const TOLERANCE = 1e-7;

/**
 * What each term adds to the reward's sum of squares, which is the last of the columns. There is no answer where
 * terms move in lockstep, unless the `configured` weights fit.
 */
export function contributions(within: WithinGroups, configured: number[] | undefined): number[] | undefined {
  const reward = within.products.length - 1;
  const total = within.at(reward, reward);
  if (total === 0) return new Array(reward).fill(0);
  const fits = (weights: number[]): boolean =>
    within.products.every((row, i) => {
      const predicted = sumOf(weights.entries(), ([j, weight]) => weight * (row[j] as number));
      return Math.abs(predicted - within.at(i, reward)) <= TOLERANCE * Math.sqrt(within.at(i, i)) * Math.sqrt(total);
    });
  const weights = [configured, solved(within)].find((candidate) => candidate !== undefined && fits(candidate));
  return weights?.map((weight, term) => weight * within.at(term, reward));
}

/** Least squares, by elimination. A term that never varies gets 0, since it adds nothing whatever it weighs. */
function solved(within: WithinGroups): number[] | undefined {
  const reward = within.products.length - 1;
  const rows = within.products.slice(0, reward).map((row) => [...row]);
  for (const [term, pivot] of rows.entries()) {
    if (within.at(term, term) === 0) continue;
    const lead = pivot[term] as number;
    if (lead <= TOLERANCE * within.at(term, term)) return undefined;
    for (const row of rows) {
      const factor = row === pivot ? 0 : (row[term] as number) / lead;
      for (const [column, value] of pivot.entries()) (row[column] as number) -= factor * value;
    }
  }
  return rows.map((row, term) => (within.at(term, term) === 0 ? 0 : (row[reward] as number) / (row[term] as number)));
}
