// What the rollouts of a record that holds a whole group take from it. They share it until each is written.

import type { RolloutRecord } from "../../model/rollout.js";
import type { FoundFields } from "../../records/fields.js";
import type { Kept } from "../../records/keep.js";
import type { Reading } from "../../records/read-record.js";
import { type Needs, payloadsOf } from "../payload.js";

export type Lazy = string | (() => string);

/** Of what one record's rows repeat: the fields that are kept, and the record as other processes get it. */
const MAX_REPEATED = 2 ** 28;

interface Extras {
  kept(index: number): Lazy;
  payload(index: number): Lazy | undefined;
}

/** `needs` is given if the rubric has terms in other processes. Throws a `RangeError` past the limit. */
export function wholeGroupExtras(
  reading: Reading,
  kept: Kept,
  run: string | undefined,
  needs: Needs | undefined,
): Extras {
  const { rollouts } = reading;
  // The finder reuses its result for the next record.
  const copies = Object.entries(reading.found).map(([field, { value, name }]) => [field, { value, name }]);
  const found = Object.fromEntries(copies) as FoundFields;
  const keptAt = (index: number): string => kept(rollouts[index] as RolloutRecord, run, found);
  const payloadAt = needs && payloadsOf({ ...reading, found }, undefined, needs);

  // The shorter of two, since one long completion is not repeated.
  const sizes = [0, rollouts.length - 1].map((index) => keptAt(index).length + (payloadAt?.(index).length ?? 0));
  if (Math.min(...sizes) * rollouts.length > MAX_REPEATED) {
    const each = `each of its ${rollouts.length} rollouts would carry ${Math.min(...sizes)} characters of it`;
    throw new RangeError(`${each}, past the limit of ${MAX_REPEATED} for a record; split it, or keep fewer fields`);
  }
  return { kept: (index) => () => keptAt(index), payload: (index) => payloadAt && (() => payloadAt(index)) };
}
