// Checks on a field's value.

import { clip, fieldError, type RecordError } from "../util/errors.js";
import { isAbsent, isObject, type Json, stringifyJson } from "../util/json.js";

export function count(value: Json | undefined, field: string, least: number): number | undefined {
  if (value === undefined || isAbsent(value)) return undefined;
  const number = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  if (typeof number === "number" && Number.isSafeInteger(number) && number >= least) return number;
  throw mistyped(field, `a whole number, at least ${least}`, value);
}

export function mistyped(field: string | undefined, expected: string, value: Json): RecordError {
  const shown = typeof value === "number" ? String(value) : clip(stringifyJson(value), 60);
  const advice = isObject(value) && "0" in value ? `; if pandas wrote this, give to_json orient="records"` : "";
  return fieldError(field, `must be ${expected}, not ${shown}${advice}`);
}
