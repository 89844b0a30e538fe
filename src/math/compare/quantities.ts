// Values with units.
import { areAlike, type Node, type NodeOf } from "../nodes.js";
import { parse, USUAL } from "../parse/parse.js";
import { DIRECTIONS } from "../parse/vocabulary.js";
import { asksForChange, statesQuantity, unitAskedFor } from "../prompt.js";
import { converted } from "../units.js";
import type { Context } from "./context.js";
import { sameTime } from "./notations.js";
import { markOf, sameWithAnyLog } from "./scalars.js";

type Quantity = NodeOf<"quantity">;

export function sameQuantity(answer: Node, reference: Node, context: Context): boolean {
  const ours = answer.kind === "quantity" ? answer : undefined;
  const theirs = reference.kind === "quantity" ? reference : ours && inUnitAskedFor(reference, ours, context);
  if (ours && isTimeOfDay(ours)) return context.decide("the time of day", sameTime(ours, reference));
  if (theirs && isTimeOfDay(theirs)) return context.decide("the time of day", sameTime(theirs, answer));
  // A direction is set apart from the unit within it, so that either may be left out.
  const ourDirection = DIRECTIONS.has(ours?.unit ?? "");
  const theirDirection = DIRECTIONS.has(theirs?.unit ?? "");
  if (ours && ourDirection && !theirDirection) return context.same(ours.items[0], reference);
  if (theirs && theirDirection && !ourDirection) return context.same(answer, theirs.items[0]);

  context.unit = theirs?.unit;
  const same =
    ours && theirs
      ? sameInUnits(ours, theirs, context)
      : sameWithoutUnit(ours?.items[0] ?? answer, theirs?.items[0] ?? reference, (ours ?? theirs)?.unit, context);
  context.unit = undefined;
  return same;
}

/** A bare reference is in the unit that the prompt asks for, which matters if the answer is in another. */
function inUnitAskedFor(reference: Node, answer: Quantity, context: Context): Quantity | undefined {
  const words = unitAskedFor(context.prompt());
  const asked = words === undefined ? undefined : parse(`1 ${words}`, { ...USUAL, units: "all" });
  const isOther = asked?.kind === "quantity" && asked.unit !== answer.unit;
  return isOther && converted(reference, answer.unit, asked.unit) ? { ...asked, items: [reference] } : undefined;
}

function sameInUnits(answer: Quantity, reference: Quantity, context: Context): boolean {
  // Plain text often leaves out the sign of 30 °C.
  if (answer.unit.replace("°", "") === reference.unit.replace("°", ""))
    return context.same(answer.items[0], reference.items[0]);
  const isDifference =
    /°/.test(answer.unit + reference.unit) && (/Δ|\\Delta/.test(context.written) || asksForChange(context.prompt()));
  const value = converted(answer.items[0], answer.unit, reference.unit, isDifference);
  if (value === undefined) return context.decide("conflicting units", false);
  // 2.5 bar rounds to 2.5 atm, but is more likely the wrong unit.
  const compare = (): boolean => context.same(value, reference.items[0]);
  const same = areAlike(answer.items[0], reference.items[0]) ? context.exactly(compare) : compare();
  if (!same) return context.decide("converting units", false);
  // Converting may be the very problem that was set.
  const isRepeated = statesQuantity(context.prompt(), answer);
  return context.decide(isRepeated ? "the prompt, which gives that quantity" : "converting units", !isRepeated);
}

/** A unit on one side only is ignored, unless the other side is a percentage or an angle. */
function sameWithoutUnit(answer: Node, reference: Node, unit: string | undefined, context: Context): boolean {
  const mark = markOf(answer) ?? markOf(reference);
  if (mark === undefined || (mark === "degrees" && /^°?[CF]$/.test(unit ?? ""))) return context.same(answer, reference);
  return mark === "degrees" && unit === "rad"
    ? sameWithAnyLog(answer, reference, context)
    : context.decide("conflicting units", false);
}

function isTimeOfDay({ unit, items }: Quantity): boolean {
  return (unit === "am" || unit === "pm") && items[0].kind === "ratio";
}
