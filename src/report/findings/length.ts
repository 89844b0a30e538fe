// Whether the reward pays for length, and from which step.

import { sumOf } from "../../util/lists.js";
import type { Length, LengthEffect, Measures, StepBin } from "../shape.js";
import { counted, percent, shareOf } from "../words.js";
import { graded, type Remark, SEVERITIES } from "./remark.js";

/** A correlation over fewer groups is mostly chance. */
const LEAST_GROUPS = 20;
const LEAST_LATE_GROUPS = 5;
/** In standard errors. It is high, since every step is tried as the one where things changed. */
const SIGNIFICANT = 4;
const [CHECK, PROBLEM] = [0.3, 0.5];

/** The worst of what can be said, or among equals the most exact. */
export function lengthRemarks({ gaming: { length }, signal: { steps } }: Measures): Remark[] {
  if (length === null) return [];
  return [onsetRemark(length, steps ?? []), effectRemark(length), correlationRemark(length)]
    .filter((remark) => remark !== undefined)
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .slice(0, 1);
}

function onsetRemark({ longest_wins, shortest_wins }: Length, steps: StepBin[]): Remark | undefined {
  const splits = steps.slice(1).map((bin, at) => {
    const [early, late] = [pooled(steps.slice(0, at + 1)), pooled(steps.slice(at + 1))];
    const gap = Math.abs(late.mean - early.mean) / Math.sqrt(1 / early.groups + 1 / late.groups);
    return { bin, early, late, gap };
  });
  const [best] = splits.filter(({ gap }) => gap > 0).sort((a, b) => b.gap - a.gap);
  if (best === undefined) return undefined;
  const { bin, early, late, gap } = best;
  const hasGrown = Math.abs(late.mean) >= CHECK && (late.mean - early.mean) * Math.sign(late.mean) >= CHECK;
  if (!hasGrown || late.groups < LEAST_LATE_GROUPS || gap < SIGNIFICANT * Math.max(early.std, late.std, 0.1))
    return undefined;
  const since = steps.filter(({ from }) => from >= bin.from).flatMap(({ examples }) => examples.slice(0, 1));
  return {
    id: "length",
    severity: late.mean > 0 ? graded(late.mean, CHECK, PROBLEM) : "check",
    headline: `From ${bin.to - bin.from > 1 ? "about " : ""}step ${bin.least}, the reward pays for ${late.mean > 0 ? "length" : "being short"}`,
    detail: `${alike(late)} Before that, r = ${early.mean.toFixed(2)}.`,
    examples: since.length > 0 ? since : (late.mean > 0 ? longest_wins : shortest_wins).examples,
  };
}

/** A penalty for length that holds throughout is most often meant. */
function effectRemark({ effect, longest_wins }: Length): Remark | undefined {
  if (effect === null || effect.groups < LEAST_GROUPS || effect.mean < CHECK) return undefined;
  if (effect.mean < (SIGNIFICANT * effect.std) / Math.sqrt(effect.groups)) return undefined;
  const severity = graded(effect.mean, CHECK, PROBLEM);
  const headline = "Longer completions earn more for the same verdict";
  return { id: "length", severity, headline, detail: alike(effect), examples: longest_wins.examples };
}

function correlationRemark({
  correlation,
  longest_wins: longest,
  shortest_wins: shortest,
}: Length): Remark | undefined {
  if (correlation === null || longest.of < LEAST_GROUPS) return undefined;
  const severity = graded(Math.abs(correlation), 0.3, 0.7);
  const tie =
    severity === "fine"
      ? "Within groups, reward is not closely tied to length"
      : `${correlation > 0 ? "Longer" : "Shorter"} completions win their groups`;
  const [long, short] = [longest, shortest].map((figure) => percent(shareOf(figure)));
  return {
    id: "length",
    severity,
    headline: `${tie} (r = ${correlation.toFixed(2)})`,
    detail: `The longest has the top reward in ${long} of groups with signal, and the shortest in ${short}.`,
    examples: (correlation > 0 ? longest : shortest).examples,
  };
}

function alike({ mean, groups }: LengthEffect): string {
  return `Among rollouts with the same verdict, reward and length have r = ${mean.toFixed(2)}, over ${counted(groups, "group")}.`;
}

function pooled(bins: StepBin[]): LengthEffect {
  const effects = bins.flatMap(({ length_effect }) => length_effect ?? []);
  const groups = sumOf(effects, (effect) => effect.groups);
  const mean = sumOf(effects, (effect) => effect.groups * effect.mean) / groups;
  const squares = sumOf(effects, (one) => (one.groups - 1) * one.std ** 2 + one.groups * (one.mean - mean) ** 2);
  return { groups, mean, std: Math.sqrt(squares / groups) };
}
