// Reads back the records that `rollscore score` writes.

import { estimators } from "../../advantages/registry.js";
import type { GroupName } from "../../model/group-key.js";
import type { Score } from "../../model/output.js";
import type { Plan } from "../../model/plan.js";
import { indexInRecord } from "../../model/rollout.js";
import { type Content, factsOf } from "../../records/facts.js";
import { FieldFinder } from "../../records/fields.js";
import { readRecord } from "../../records/read-record.js";
import { ReferenceJoiner } from "../../records/references.js";
import { clip, RecordError } from "../../util/errors.js";
import { hashText } from "../../util/hash.js";
import { isAbsent, type Json, type JsonObject, valueAt } from "../../util/json.js";
import type { Member } from "../group.js";
import { parseSavedRow } from "./row-schema.js";

const ESTIMATOR_INPUTS = [...estimators.values()].flatMap(({ input }) =>
  input ? { name: input, path: input.split(".") } : [],
);

const RECORDED_MAP = Object.fromEntries(
  ["prompt", "completion", "reference", "finish_reason", "completion_tokens"].map((name) => [name, name]),
);

export interface ScoredRow extends GroupName {
  run: string | undefined;
  /** Absent for a recorded rollout that got only its reward. */
  size: number | undefined;
  late: boolean;
  /** A later row stands for its trajectory. */
  isEarlier: boolean;
  member: Member;
}

export class RowReader {
  /** Why the kept fields or the reference of some row could not be read, which costs only its texts. */
  contentFault: string | undefined;
  /** Rows that have a reference of their own, and that the references file does not have. */
  unjoined = 0;
  readonly #finder: FieldFinder;
  /** A record has its texts under the standard names, whatever the server's map was. */
  readonly #recordedFinder = new FieldFinder(RECORDED_MAP);
  readonly #whole: boolean;
  readonly #transcript: Plan["transcript"];
  readonly #joiner: ReferenceJoiner | undefined;
  readonly #completionName: string;
  readonly #oldReward: ReturnType<typeof keptField> | undefined;

  constructor({ map, references, extraFields, transcript }: Plan) {
    this.#transcript = transcript;
    // A row has its own id, group, task and step, wherever the input had them.
    const { id: _id, group: _group, task: _task, step: _step, group_size: _size, ...kept } = map;
    this.#finder = new FieldFinder(kept);
    this.#joiner = references && new ReferenceJoiner(references, kept);
    this.#completionName = map.completion ?? "completion";
    const { against, whole = false } = extraFields?.kind === "facts" ? extraFields : {};
    this.#whole = whole;
    this.#oldReward = against === undefined ? undefined : keptField(against);
  }

  /** Returns the reason, for a record that is no row. */
  read(record: Json | undefined): ScoredRow | string {
    const parsed = parseSavedRow(record);
    if (!parsed.success) {
      const { path = [], message } = parsed.error.issues[0] ?? {};
      return `not a scored row like the first: ${[path.join("."), message].filter(Boolean).join(": ")}`;
    }
    const { step, run, reward = null, advantage, correct = null, group_size, late = false } = parsed.data;
    const [id, group, task] = [String(parsed.data.id), String(parsed.data.group), parsed.data.task?.toString()];
    const isRecorded = parsed.data.recorded_at !== undefined;
    const size = group_size ?? (isRecorded ? undefined : 1);
    const scores = parsed.data.scores as Record<string, Score>;
    const joined = this.#unlessFaulty(() => this.#joiner?.join(record as JsonObject));
    if (joined === record) this.unjoined++;
    const row = joined ?? (record as JsonObject);
    const content =
      this.#unlessFaulty(() => this.#contentOf(row, id, isRecorded ? this.#recordedFinder : this.#finder)) ?? {};
    const old = this.#oldReward?.(row);
    // Metadata is kept whole, so it may hold the old rewards of all the group.
    const isOneEach = Array.isArray(old) && old.length === size && /-\d+$/.test(id);
    const { facts, texts } = factsOf(
      content,
      isOneEach ? (old[indexInRecord(id)] ?? null) : old,
      this.#transcript,
      this.#whole,
    );
    // Such a row may wait long for its group, and must not keep all of its text meanwhile.
    if (size === undefined) facts.digest &&= hashText(facts.digest);
    const estimatorInput = estimatorInputs(content, row);
    const member = { id, reward, advantage, correct, scores, facts, texts: () => texts, estimatorInput };
    const isEarlier = !isAbsent(row.trajectory) && row.last === false;
    return { group, task, step, run, size, late, isEarlier, member };
  }

  /** Kept fields have the names that the input gave them, so they are found as they were when it was scored. */
  #contentOf(row: JsonObject, id: string, finder: FieldFinder): Content {
    const hasCompletion = finder.find(row).completion.value !== undefined;
    // A rollout needs a completion to be read at all.
    const { kind, rollouts } = readRecord(hasCompletion ? row : { ...row, [this.#completionName]: "" }, 0, finder);
    if (kind === "whole") return { ...rollouts[indexInRecord(id)], id };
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

/** Read at once, so that a member does not keep its whole row. */
function estimatorInputs(content: Content, row: JsonObject): Member["estimatorInput"] {
  const values = ESTIMATOR_INPUTS.map(({ name, path }) => valueAt(content, path) ?? row[name]);
  return numberAmong(values);
}

function numberAmong(values: (Json | undefined)[]): Member["estimatorInput"] {
  return (wanted) => {
    const value = values[ESTIMATOR_INPUTS.findIndex(({ name }) => name === wanted)];
    return typeof value === "number" ? value : undefined;
  };
}

/** Never one of the row's own results: a kept field that clashed with those has gained a prefix. */
function keptField(name: string): (row: JsonObject) => Json | undefined {
  const isOwn = /^(?:reward|advantage|correct|scores)(?:\.|$)/.test(name);
  const path = (isOwn ? `input_${name}` : name).split(".");
  // A field that was kept by its path has the dots in its name.
  return (row) => (path.length > 1 && Object.hasOwn(row, name) ? row[name] : valueAt(row, path));
}
