// What the records that `rollscore score` writes look like.
import * as z from "zod";
import { FAILURE_CODES } from "../../model/reward-error.js";
import { rowOf } from "../../records/columns.js";
import { isAbsent, isObject, type Json, valueAt } from "../../util/json.js";

const name = z.union([z.string(), z.number(), z.bigint()]);
const number = z.number().min(-1e120).max(1e120);
const text = z.string().optional();

const savedScoreSchema = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("scored"),
    value: number,
    correct: z.boolean().optional(),
    answer: text,
    explanation: text,
  }),
  z.object({ status: z.literal("skipped"), explanation: text }),
  z.object({
    status: z.literal("failed"),
    code: z.enum(FAILURE_CODES),
    message: z.string(),
    fallback: number.optional(),
  }),
]);

const savedRowSchema = z.object({
  id: name,
  group: name,
  task: name.optional(),
  step: z.int().min(0).optional(),
  run: text,
  reward: number.optional(),
  advantage: number.optional(),
  correct: z.boolean().optional(),
  group_size: z.int().min(1).optional(),
  late: z.boolean().optional(),
  recorded_at: text,
  scores: z.record(z.string(), savedScoreSchema),
});

export function parseSavedRow(record: Json | undefined) {
  return savedRowSchema.safeParse(withoutGaps(record, "scores"));
}

/** Tables write null, and pandas NaN, for a field that a row lacks. Under `inner`, they go at any depth. */
function withoutGaps(value: Json | undefined, inner?: string): Json | undefined {
  if (!isObject(value)) return value;
  let result = value;
  for (const key in value) {
    const own = isAbsent(value[key]) ? undefined : key === (inner ?? key) ? withoutGaps(value[key]) : value[key];
    if (own === value[key]) continue;
    result = { ...result, [key]: own };
    if (own === undefined) delete result[key];
  }
  return result;
}

/** Whether a record is one of rollscore's rows or groups. Trainers' dumps have rewards too, but no such scores. */
export function isScored(record: Json | undefined): boolean {
  const scores = valueAt(rowsIn(record)[0], ["scores"]);
  return (
    isObject(scores) && Object.values(scores).some((score) => savedScoreSchema.safeParse(withoutGaps(score)).success)
  );
}

/** The rows of a record that holds a group, else the record itself. */
export function rowsIn(record: Json | undefined): (Json | undefined)[] {
  if (!isObject(record)) return [record];
  if (Array.isArray(record.rollouts) && "config_hash" in record) return record.rollouts;
  // One of rollscore's tables, saved again as CSV or JSON.
  return ["kept" in record || typeof record.scores === "string" ? rowOf(record) : record];
}
