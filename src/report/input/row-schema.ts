// What the records that `rollscore score` writes look like.
import * as z from "zod";
import { FAILURE_CODES } from "../../model/reward-error.js";
import { rowOf } from "../../records/columns.js";
import { isAbsent, isObject, type Json, valueAt } from "../../util/json.js";

/** Tables write null, and pandas NaN, for a field that a row lacks. */
function optional<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((value) => (isAbsent(value) ? undefined : value), schema.optional()).optional();
}

const name = z.union([z.string(), z.number(), z.bigint()]).transform(String);
const number = z.number().min(-1e120).max(1e120);
const text = optional(z.string());

const savedScoreSchema = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("scored"),
    value: number,
    correct: optional(z.boolean()),
    answer: text,
    explanation: text,
  }),
  z.object({ status: z.literal("skipped"), explanation: text }),
  z.object({
    status: z.literal("failed"),
    code: z.enum(FAILURE_CODES),
    message: z.string(),
    fallback: optional(number),
  }),
]);

export const savedRowSchema = z.object({
  id: name,
  group: name,
  task: optional(name),
  step: optional(z.int().min(0)),
  run: text,
  // pandas turns null into NaN, or into an empty cell.
  reward: z.union([number.nullable(), z.nan().transform(() => null)]).default(null),
  advantage: optional(number),
  correct: z.union([z.boolean().nullable(), z.nan().transform(() => null)]).default(null),
  group_size: optional(z.int().min(1)),
  late: optional(z.boolean()),
  recorded_at: text,
  scores: z.record(z.string(), savedScoreSchema.nullable()),
});

/** Whether a record is one of rollscore's rows or groups. Trainers' dumps have rewards too, but no such scores. */
export function isScored(record: Json | undefined): boolean {
  const scores = valueAt(rowsIn(record)[0], ["scores"]);
  return isObject(scores) && Object.values(scores).some((score) => savedScoreSchema.safeParse(score).success);
}

/** The rows of a record that holds a group, else the record itself. */
export function rowsIn(record: Json | undefined): (Json | undefined)[] {
  if (!isObject(record)) return [record];
  if (Array.isArray(record.rollouts) && "config_hash" in record) return record.rollouts;
  // One of rollscore's tables, saved again as CSV or JSON.
  return ["kept" in record || typeof record.scores === "string" ? rowOf(record) : record];
}
