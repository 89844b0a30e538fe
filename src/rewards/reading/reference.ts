import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import { MISSING_AS_TEXT, noReference } from "../../records/fields.js";
import { isObject, type Json, jsonOrText, kindOf } from "../../util/json.js";

/** A reference as trimmed text. It may be text, a number, or an object that holds one under `answer` or `value`. */
export function referenceText(reference: Json | undefined, rollout: Rollout): string {
  const value = unwrapped(reference);
  if (value === undefined || value === null) {
    throw new RewardError("bad_reference", noReference(rollout.fields));
  }
  if (typeof value === "object") {
    throw new RewardError("bad_reference", `the reference is ${kindOf(value)}; expected text, a number or {answer}`);
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new RewardError("bad_reference", `the reference is ${value}`);
  }
  const text = String(value).trim();
  if (text === "") throw new RewardError("bad_reference", "the reference is empty");
  if (MISSING_AS_TEXT.test(text)) throw new RewardError("bad_reference", `the reference is ${text}, a missing value`);
  return text;
}

/** The answers that a reference accepts: one, or a list of them, which may come as JSON text. */
export function referenceTexts(reference: Json | undefined, rollout: Rollout): string[] {
  const value = unwrapped(reference);
  const list = typeof value === "string" && value.startsWith('["') ? jsonOrText(value) : value;
  if (!Array.isArray(list)) return [referenceText(value, rollout)];
  if (list.length === 0) throw new RewardError("bad_reference", "the reference is an empty list");
  return list.map((item) => referenceText(item, rollout));
}

function unwrapped(reference: Json | undefined): Json | undefined {
  return isObject(reference) ? (reference.answer ?? reference.value ?? reference) : reference;
}
