import { sumOf } from "../../util/lists.js";
import type { Against, Figure, Severity } from "../shape.js";
import { count, portion } from "../words.js";
import type { Remark } from "./remark.js";

export function* againstRemarks(against: Against | null): Generator<Remark> {
  if (against === null) return;
  const { field, verdicts, signs, missing, unusable } = against;
  const differing = together(verdicts.now_right, verdicts.now_wrong);
  if (differing.of > 0) {
    yield {
      id: "verdicts_differ",
      severity: severityOf(differing),
      headline:
        differing.count === 0
          ? `Every verdict agrees with "${field}"`
          : `The verdict differs from "${field}" on ${portion(differing, "rollout")}`,
      detail:
        differing.count === 0
          ? ""
          : `${count(verdicts.now_right.count)} went from wrong to right, and ${count(verdicts.now_wrong.count)} from right to wrong.`,
      examples: differing.examples,
    };
  }
  if (signs !== null) {
    const reversed = together(signs.negative.positive, signs.positive.negative);
    const gained = together(signs.zero.positive, signs.zero.negative);
    const lost = together(signs.positive.zero, signs.negative.zero);
    const changed = together(reversed, gained, lost);
    const moved = gained.count + lost.count;
    const besides = moved > 0 ? `, and moves to or from 0 for ${count(moved)}` : "";
    yield {
      id: "signs_change",
      severity: severityOf(changed),
      headline:
        changed.count === 0
          ? "No advantage changes sign"
          : reversed.count === 0
            ? `The advantage moves to or from 0 for ${portion(changed, "rollout")}`
            : `The advantage reverses for ${portion(reversed, "rollout")}${besides}`,
      detail:
        changed.count === 0
          ? ""
          : `${count(reversed.count)} reversed, ${count(gained.count)} were 0 before, and ${count(lost.count)} are 0 now.`,
      examples: changed.examples,
    };
  }
  const lacking = together(unusable, missing);
  if (lacking.count > 0) {
    yield {
      id: "no_old_reward",
      severity: "check",
      headline: `No number in "${field}" for ${portion(lacking, "rollout")}`,
      detail: `It is missing from ${count(missing.count)}, and is something else in ${count(unusable.count)}. They are not compared, nor are their groups' advantages.`,
      examples: lacking.examples,
    };
  }
}

/** A change is never a problem in itself: it may be the reason to switch. */
function severityOf({ count }: Figure): Severity {
  return count > 0 ? "check" : "fine";
}

/** Figures of the same whole. Their examples take turns. */
function together(...figures: Figure[]): Figure {
  const turns = figures.flatMap(({ examples }) => [...examples.entries()]).sort(([a], [b]) => a - b);
  return {
    count: sumOf(figures, ({ count }) => count),
    of: figures[0]?.of ?? 0,
    examples: turns.map(([, pointer]) => pointer),
  };
}
