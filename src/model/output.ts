// What goes out: scores, rows and groups. The types and /openapi.json both come from these schemas.

import * as z from "zod";
import { CLOSINGS } from "./closing.js";
import { FAILURE_CODES } from "./reward-error.js";

const scoredSchema = z.object({
  status: z.literal("scored"),
  value: z.number(),
  /** Absent if the value decides, and `null` if the reward only shapes. */
  correct: z.boolean().nullable().exactOptional(),
  answer: z.string().exactOptional(),
  explanation: z.string().exactOptional(),
  metrics: z.record(z.string(), z.number()).exactOptional(),
  /** A reward for each turn, which counts for nothing in the value. */
  turns: z.array(z.number()).exactOptional(),
  /** Only from `rollscore explain`. */
  trace: z.record(z.string(), z.string()).exactOptional(),
});

const skippedSchema = z.object({ status: z.literal("skipped"), explanation: z.string().exactOptional() });

const failedSchema = z.object({
  status: z.literal("failed"),
  code: z.enum(FAILURE_CODES),
  message: z.string(),
  /** What the reward counts in this score's place. */
  fallback: z.number().exactOptional(),
});

export const scoreSchema = z.discriminatedUnion("status", [scoredSchema, skippedSchema, failedSchema]);

const naming = {
  id: z.string(),
  group: z.string(),
  task: z.string().exactOptional(),
  step: z.int().exactOptional(),
  /** Only from a server, for a run with a name. */
  run: z.string().exactOptional(),
};

/** Its other keys are the input fields that were kept. */
export const rowSchema = z.looseObject({
  ...naming,
  reward: z.number().nullable(),
  /** These three are only on the rows of a trajectory. */
  trajectory: z.string().exactOptional(),
  turn: z.int().exactOptional(),
  last: z.boolean().exactOptional(),
  advantage: z.number().exactOptional(),
  correct: z.boolean().nullable(),
  group_size: z.int().exactOptional(),
  closed_by: z.enum(CLOSINGS).exactOptional(),
  flat: z.boolean().exactOptional(),
  late: z.literal(true).exactOptional(),
  scores: z.record(z.string(), scoreSchema),
});

export const groupSchema = z.object({
  ...naming,
  closed_by: z.enum(CLOSINGS),
  flat: z.boolean(),
  late: z.literal(true).exactOptional(),
  mean: z.number().nullable(),
  std: z.number().nullable(),
  config_hash: z.string(),
  rollouts: z.array(rowSchema),
});

/** One reward function's result for one rollout. */
export type Score = z.infer<typeof scoreSchema>;
export type Scored = z.infer<typeof scoredSchema>;
export type Failed = z.infer<typeof failedSchema>;
/** What comes out for one rollout. With the estimator `none`, `advantage` and the group's fields are absent. */
export type Row = z.infer<typeof rowSchema>;
/** What comes out for one finished group. */
export type Group = z.infer<typeof groupSchema>;
