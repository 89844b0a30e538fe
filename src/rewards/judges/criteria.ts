// A checklist's items, as HealthBench, open-instruct, NeMo Gym and others spell them.

import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import { clip } from "../../util/errors.js";
import { isAbsent, isObject, type Json, jsonOrText, stringifyJson, valueAt } from "../../util/json.js";
import { parseLiteral } from "../../util/python-literal.js";

export interface Criterion {
  text: string;
  points: number;
  /** The judge's answer that earns the points. */
  wanted: boolean;
}

const LIST_KEYS = ["rubrics", "rubric", "criteria", "checklist"];
const TEXT_KEYS = ["criterion", "description", "question", "requirement", "text"];
/** Each costs a call. */
const MOST_CRITERIA = 200;

export function criteriaOf(reference: Json | undefined, { fields, metadata }: Rollout): Criterion[] {
  const given = parsed(reference);
  const named = [given, fields, metadata].flatMap((holder) => LIST_KEYS.map((key) => parsed(valueAt(holder, [key]))));
  // A reference beside a record's own list may be a list of answers.
  const list = [...named, given].find(Array.isArray);
  if (list === undefined) throw bad(`no criteria: give a list as the reference, or under ${LIST_KEYS.join(", ")}`);
  if (list.length > MOST_CRITERIA) throw bad(`there may be ${MOST_CRITERIA} criteria, not ${list.length}`);
  const criteria = list.map(criterionOf).filter(({ points }) => points !== 0);
  if (criteria.length === 0) throw bad("no criterion has any points");
  return criteria;
}

function criterionOf(item: Json): Criterion {
  const fields = isObject(item) ? item : { criterion: item };
  const text = TEXT_KEYS.map((key) => fields[key]).find((value) => !isAbsent(value));
  const given = fields.points ?? fields.weight ?? 1;
  const points = typeof given === "string" ? jsonOrText(given) : given;
  const wanted = String(fields.pass_criteria ?? "yes").toLowerCase();
  const isText = typeof text === "string" && text.trim() !== "";
  if (isText && typeof points === "number" && Number.isFinite(points) && /^(?:yes|no)$/.test(wanted)) {
    return { text, points, wanted: wanted === "yes" };
  }
  throw bad(`a criterion must be text or {criterion, points}, not ${clip(stringifyJson(item), 100)}`);
}

function parsed(value: Json | undefined): Json | undefined {
  return typeof value === "string" ? parseLiteral(value.trim()) : value;
}

function bad(message: string): RewardError {
  return new RewardError("bad_reference", message);
}
