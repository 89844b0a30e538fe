// Reads back the records that `rollscore score` writes.
import * as z from "zod";
import { clip, RecordError } from "../../core/errors.js";
import { type Content, factsOf, seatOf } from "../../core/facts.js";
import { FieldFinder } from "../../core/fields.js";
import { isObject, type Json, type JsonObject, valueAt } from "../../core/json.js";
import type { Plan } from "../../core/plan.js";
import { type GroupName, readRecord } from "../../core/read-record.js";
import { FAILURE_CODES, type Score } from "../../core/records.js";
import { ReferenceJoiner } from "../../core/references.js";
import type { Member } from "../group.js";

/** Tables write null for a field that a row lacks. */
function optional<Schema extends z.ZodType>(schema: Schema) {
  return schema.nullish().transform((value) => value ?? undefined);
}

const name = z.union([z.string(), z.number(), z.bigint()]).transform(String);
const number = z.number().min(-1e120).max(1e120);
const text = optional(z.string());

const scoreSchema = z.discriminatedUnion("status", [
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

const rowSchema = z.object({
  id: name,
  group: name,
  task: optional(name),
  step: optional(z.int().min(0)),
  run: text,
  // pandas turns null into NaN.
  reward: z.union([number.nullable(), z.nan().transform(() => null)]),
  advantage: optional(number),
  correct: z.boolean().nullable(),
  group_size: optional(z.int().min(1)),
  late: optional(z.boolean()),
  scores: z.record(z.string(), scoreSchema.nullable()),
});

export interface ScoredRow extends GroupName {
  run: string | undefined;
  size: number;
  late: boolean;
  member: Member;
}

/** Whether a record is one of rollscore's rows or groups. Trainers' dumps have rewards too, but no such scores. */
export function isScored(record: Json | undefined): boolean {
  const [row] = rowsIn(record);
  if (!isObject(row) || !isObject(row.scores) || !("reward" in row)) return false;
  return Object.values(row.scores).some((score) => isObject(score) && typeof score.status === "string");
}

/** The rows of a record that holds a group, else the record itself. */
export function rowsIn(record: Json | undefined): (Json | undefined)[] {
  return isObject(record) && Array.isArray(record.rollouts) && "config_hash" in record ? record.rollouts : [record];
}

export class RowReader {
  /** Why the kept fields or the reference of some row could not be read, which costs only its texts. */
  contentFault: string | undefined;
  readonly #finder: FieldFinder;
  readonly #joiner: ReferenceJoiner | undefined;
  readonly #completionName: string;
  readonly #oldReward: ReturnType<typeof keptField> | undefined;

  constructor({ map, references, report }: Plan) {
    // A row has its own id, group, task and step, wherever the input had them.
    const { id: _id, group: _group, task: _task, step: _step, group_size: _size, ...kept } = map;
    this.#finder = new FieldFinder(kept);
    this.#joiner = references && new ReferenceJoiner(references, kept);
    this.#completionName = map.completion ?? "completion";
    this.#oldReward = report?.against === undefined ? undefined : keptField(report.against);
  }

  /** Returns the reason, for a record that is no row. */
  read(record: Json | undefined): ScoredRow | string {
    const parsed = rowSchema.safeParse(record);
    if (!parsed.success) {
      const { path = [], message } = parsed.error.issues[0] ?? {};
      return `not a scored row like the first: ${[path.join("."), message].filter(Boolean).join(": ")}`;
    }
    const { id, group, task, step, run, reward, advantage, correct, group_size: size = 1, late = false } = parsed.data;
    const scores = parsed.data.scores as Record<string, Score>;
    for (const term in scores) if (scores[term] === null) delete scores[term];
    const row = this.#unlessFaulty(() => this.#joiner?.join(record as JsonObject)) ?? (record as JsonObject);
    const content = this.#unlessFaulty(() => this.#contentOf(row, id)) ?? {};
    const { facts, texts } = factsOf(content, this.#oldReward?.(row));
    const estimatorInput = (path: string): number | undefined => {
      const value = valueAt(content, path.split(".")) ?? row[path];
      return typeof value === "number" ? value : undefined;
    };
    const member = { id, reward, advantage, correct, scores, facts, texts: () => texts, estimatorInput };
    return { group, task, step, run, size, late, member };
  }

  /** Kept fields have the names that the input gave them, so they are found as they were when it was scored. */
  #contentOf(row: JsonObject, id: string): Content {
    const hasCompletion = this.#finder.find(row).completion.value !== undefined;
    // A rollout needs a completion to be read at all.
    const { kind, rollouts } = readRecord(
      hasCompletion ? row : { ...row, [this.#completionName]: "" },
      0,
      this.#finder,
    );
    if (kind === "whole") return { ...rollouts[seatOf(id)], id };
    return hasCompletion ? (rollouts[0] ?? {}) : { ...rollouts[0], completion: undefined };
  }

  #unlessFaulty<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.contentFault ??= clip(error.message, 300);
      return undefined;
    }
  }
}

/** Never one of the row's own results: a kept field that clashed with those has gained a prefix. */
function keptField(name: string): (row: JsonObject) => Json | undefined {
  const isOwn = /^(?:reward|advantage|correct|scores)(?:\.|$)/.test(name);
  const path = (isOwn ? `input_${name}` : name).split(".");
  // A field that was kept by its path has the dots in its name.
  return (row) => (path.length > 1 && Object.hasOwn(row, name) ? row[name] : valueAt(row, path));
}
