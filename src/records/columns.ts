// The columns of a table: what their names stand for, and those that rollscore writes itself.

import type { Row } from "../model/output.js";
import type { FieldMap, FieldName } from "../model/plan.js";
import { RecordError } from "../util/errors.js";
import { isObject, type Json, type JsonObject, jsonOrText, setKey, stringifyJson } from "../util/json.js";
import { fieldsByKey, folded } from "./fields.js";

/** The same whatever the rows hold. `scores` and `kept`, the fields of `--keep`, are JSON text. */
export const ROW_COLUMNS = {
  id: "text",
  group: "text",
  task: "text",
  step: "integer",
  run: "text",
  trajectory: "text",
  turn: "integer",
  last: "boolean",
  reward: "float",
  advantage: "float",
  correct: "boolean",
  group_size: "integer",
  closed_by: "text",
  flat: "boolean",
  late: "boolean",
  scores: "text",
  kept: "text",
  cursor: "text",
} as const;

export type ColumnKind = (typeof ROW_COLUMNS)[keyof typeof ROW_COLUMNS];
export type Columns = Record<string, ColumnKind>;
export type Cells = Record<string, Json | undefined>;

/** `cursor` is that of the row's group, if a server delivered it. */
export function cellsOf(row: Row, cursor?: string): Cells {
  const { id, group, task, step, reward, advantage, correct, group_size, closed_by, flat, late, scores, ...rest } = row;
  const { run, ...others } = rest;
  const named = typeof run === "string" ? others : rest;
  const { trajectory, turn, last, ...unplaced } = named;
  // Otherwise, they are fields that were kept.
  const isPlaced = typeof trajectory === "string" && Number.isSafeInteger(turn) && typeof last === "boolean";
  const kept = isPlaced ? unplaced : named;
  return {
    id,
    group,
    task,
    step: step === undefined ? undefined : BigInt(step),
    run: typeof run === "string" ? run : undefined,
    ...(isPlaced && { trajectory, turn: BigInt(turn as number), last }),
    reward,
    advantage,
    correct,
    group_size: group_size === undefined ? undefined : BigInt(group_size),
    closed_by,
    flat,
    late: late ?? false,
    scores: stringifyJson(scores),
    kept: Object.keys(kept).length > 0 ? stringifyJson(kept) : undefined,
    cursor,
  };
}

/** Whether a table is one that rollscore wrote. Its user may have added columns or dropped some. */
export function holdsRows(names: readonly (string | undefined)[]): boolean {
  return ["reward", "scores", "kept"].every((name) => names.includes(name));
}

/** Undoes `cellsOf`, which gives the row as JSON Lines has it. */
export function rowOf(cells: Cells): JsonObject {
  const parsed = (text: Json | undefined) => (typeof text === "string" ? jsonOrText(text) : text);
  // Field by field, since a row that is built from entries or spread costs several times as much.
  const row: JsonObject = {};
  for (const name in cells) {
    const value = cells[name] ?? null;
    if (name === "scores" || name === "kept") continue;
    if (name === "late" ? value : value !== null || name === "reward" || name === "correct") setKey(row, name, value);
  }
  row.scores = parsed(cells.scores);
  const kept = parsed(cells.kept);
  if (isObject(kept)) for (const name in kept) setKey(row, name, kept[name] ?? null);
  return row;
}

/** What pandas calls an index that has no name, when it saves one and when it has read one back. */
const INDEX_NAME = /^(?:|Unnamed: \d+|__index_level_\d+__)$/;

/**
 * The key that each column has in a record, or nothing for one that is left out. A header such as `Ground Truth` stands
 * for the name that rollscore knows, unless another column has that very name.
 */
export function columnKeys(header: readonly string[], map: FieldMap): (string | undefined)[] {
  const known = fieldsByKey(map);
  const spellings = new Map([...known.keys()].map((key) => [folded(key), key]));
  const names = header.map((name) => (known.has(name) ? name : name.trim()));
  const exact = new Set(names);
  const taken = new Set<string>();
  return names.map((name) => {
    if (INDEX_NAME.test(name)) return undefined;
    const meant = known.has(name) ? undefined : spellings.get(folded(name));
    const key = meant === undefined || exact.has(meant) ? name : meant;
    if (taken.has(key)) throw new RecordError(`two columns could be "${key}"; rename one`);
    taken.add(key);
    return key;
  });
}

/** Finds the field that a header stands for, however it is spelt. */
export function fieldOfHeader(map: FieldMap): (header: string) => FieldName | undefined {
  const fields = new Map([...fieldsByKey(map)].map(([key, field]) => [folded(key), field]));
  return (header) => fields.get(folded(header));
}
