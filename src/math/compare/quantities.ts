// Values with units.
import type { Node, NodeOf } from "../nodes.js";
import { DIRECTIONS } from "../parse/vocabulary.js";
import { statesQuantity } from "../prompt.js";
import { converted } from "../units.js";
import type { Context } from "./context.js";
import { sameTime } from "./notations.js";
import { markOf, sameWithAnyLog } from "./scalars.js";

type Quantity = NodeOf<"quantity">;

export function sameQuantity(answer: Node, reference: Node, context: Context): boolean {
  const ours = answer.kind === "quantity" ? answer : undefined;
  const theirs = reference.kind === "quantity" ? reference : undefined;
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

function sameInUnits(answer: Quantity, reference: Quantity, context: Context): boolean {
  // Plain text often leaves out the sign of 30 °C.
  if (answer.unit.replace("°", "") === reference.unit.replace("°", ""))
    return context.same(answer.items[0], reference.items[0]);
  const value = converted(answer.items[0], answer.unit, reference.unit);
  if (value === undefined) return context.decide("conflicting units", false);
  if (!context.same(value, reference.items[0])) return context.decide("converting units", false);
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
