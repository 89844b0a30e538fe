// Compares the first quarter of a run's steps with the last.

import { sumOf } from "../../util/lists.js";
import { type Finding, GROUP_KINDS, type Measures, type StepBin } from "../shape.js";
import { count, decimal, percent } from "../words.js";

/** Fewer groups than this at either end make no trend. */
const LEAST_GROUPS = 20;

export function* trendRemarks({ signal: { steps }, gaming }: Measures): Generator<Finding> {
  if (steps === null || steps.length < 2) return;
  const quarter = Math.ceil(steps.length / 4);
  const [early, late] = [stretch(steps.slice(0, quarter)), stretch(steps.slice(-quarter))];
  const groups = Math.min(early.groups, late.groups);
  if (groups < LEAST_GROUPS) return;
  // Two standard errors of a difference. It counts groups, since the rollouts of one are alike.
  const margin = 2 * Math.sqrt(2 / groups);
  const noise = (a: number, b: number): number => Math.max(0.05, margin * Math.sqrt(((a + b) / 2) * (1 - (a + b) / 2)));
  const change = (read: (end: Stretch) => string): string => `from ${read(early)} to ${read(late)}`;
  const accuracy = change((end) => percent(end.accuracy));
  const common = { detail: `Between ${early.name} and ${late.name}.`, examples: steps.at(-1)?.examples ?? [] };

  const gain = late.accuracy - early.accuracy;
  if (late.reward - early.reward > margin * Math.max(early.std, late.std, 1e-9) && gain <= 0.01) {
    const headline = `Reward rose ${change((end) => decimal(end.reward))}, but accuracy went ${accuracy}`;
    yield { id: "reward_without_accuracy", question: "gaming", severity: "problem", headline, ...common };
  } else if (Math.abs(gain) > noise(early.accuracy, late.accuracy)) {
    const headline = `Accuracy ${gain > 0 ? "rose" : "fell"} ${accuracy}`;
    yield { id: "accuracy_trend", question: "signal", severity: gain > 0 ? "fine" : "problem", headline, ...common };
  }
  if (late.mixed < early.mixed / 2 && early.mixed - late.mixed > noise(early.mixed, late.mixed)) {
    const headline = `Signal is drying up: mixed groups fell ${change((end) => percent(end.mixed))}`;
    yield { id: "signal_trend", question: "signal", severity: "check", headline, ...common };
  }
  if (late.length > 1.5 * early.length || late.length < early.length / 1.5) {
    const lengths = `${change((end) => count(end.length))} ${gaming.length?.unit}`;
    const headline = `Completions ${late.length > early.length ? "grew" : "shrank"} ${lengths}`;
    yield { id: "length_trend", question: "gaming", severity: "check", headline, ...common };
  }
}

type Stretch = ReturnType<typeof stretch>;

/** A mean that the bins cannot give is NaN, which no comparison passes. */
function stretch(bins: StepBin[]) {
  const mean = (read: (bin: StepBin) => number | null | undefined): number => {
    const weight = (bin: StepBin): number => (typeof read(bin) === "number" ? (bin.reward?.count ?? 0) : 0);
    return sumOf(bins, (bin) => weight(bin) * (read(bin) ?? 0)) / sumOf(bins, weight);
  };
  const groups = sumOf(bins, (bin) => sumOf(GROUP_KINDS, (kind) => bin.groups[kind]));
  const [first, last] = [bins[0]?.least, bins.at(-1)?.most];
  return {
    name: first === last ? `step ${first}` : `steps ${first}–${last}`,
    groups,
    mixed: sumOf(bins, (bin) => bin.groups.mixed) / groups,
    reward: mean((bin) => bin.reward?.mean),
    std: mean((bin) => bin.reward?.std),
    accuracy: mean((bin) => bin.accuracy),
    length: mean((bin) => bin.mean_length),
  };
}
