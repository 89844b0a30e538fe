import type { FieldMap } from "../model/plan.js";
import type { RolloutRecord } from "../model/rollout.js";
import { indexInRecord } from "../model/rollout.js";
import { asTexts } from "../model/scored.js";
import type { Place } from "../model/trajectory.js";
import { isAbsent, isObject, type Json, type JsonObject, stringifyJson } from "../util/json.js";
import type { FoundFields } from "./fields.js";
import { fieldAt } from "./read-record.js";

const NAMING_FIELDS = ["id", "group", "task", "step"] as const;
const RESULT_FIELDS = new Set(["reward", "advantage", "correct", "group_size", "closed_by", "flat", "late", "scores"]);
/** Lists that belong to the prompt, however many items they happen to have. */
const SHARED_LISTS = new Set(["messages", "tools", "choices", "options", "instruction_id_list", "kwargs"]);

/** A row of a trajectory has these of its own. */
const PLACE_FIELDS = new Set(["trajectory", "turn", "last"]);

/** `whole` is what was found in a record that holds the rollout's whole group. */
export type Kept = (rollout: RolloutRecord, run?: string, whole?: FoundFields, place?: Place) => string;

/** Writes the input fields that `--keep` names. One that would clash with the row's own gains the prefix `input_`. */
export function keptFields(keep: readonly string[] | "all", map: FieldMap): Kept {
  if (keep.length === 0) return () => "";
  const paths = keep === "all" ? undefined : [...new Set(keep)].map((name) => [name, name.split(".")] as const);
  return (given, run, whole, place) => {
    const rollout = whole === undefined ? given : { ...given, fields: ownFields(given, whole) };
    let entries =
      paths?.map(([name, path]) => [name, fieldAt(rollout, path)] as const) ?? Object.entries(rollout.fields);
    if (whole !== undefined) entries = inSingular(entries, whole.completion.name, rollout, map);
    let text = "";
    for (const [name, value] of entries) {
      if (value === undefined) continue;
      const own = NAMING_FIELDS.find((field) => field === name);
      if (own !== undefined && (isAbsent(value) || String(rollout[own]) === String(value))) continue;
      const isPlace = place !== undefined && PLACE_FIELDS.has(name);
      if (isPlace && (isAbsent(value) || String(place[name as keyof Place]) === String(value))) continue;
      let label = name;
      if (own !== undefined || isPlace || RESULT_FIELDS.has(name) || (name === "run" && run !== undefined)) {
        do label = `input_${label}`;
        while (Object.hasOwn(rollout.fields, label));
      }
      text += `,${JSON.stringify(label)}:${stringifyJson(value)}`;
    }
    return text;
  };
}

/** What `--record` saves of a rollout beside its row, under the standard names. */
export function recordedTexts({
  prompt,
  completion,
  reference,
  finish_reason,
  completion_tokens,
}: RolloutRecord): string {
  return asTexts(`,${stringifyJson({ prompt, completion, reference, finish_reason, completion_tokens }).slice(1, -1)}`);
}

/** A whole group's record, with the rollout's own item in place of each list that has one for every completion. */
function ownFields({ id, fields }: RolloutRecord, found: FoundFields): JsonObject {
  const [index, size] = [indexInRecord(id), (found.completion.value as Json[]).length];
  const parallel = [found.completion.value, found.finish_reason.value, found.completion_tokens.value];
  const common = [found.prompt.value, found.reference.value, found.metadata.value];
  const shareOf = (object: JsonObject, withinCommon: boolean): JsonObject =>
    Object.fromEntries(
      Object.entries(object).map(([name, value]) => {
        const isCommon = withinCommon || common.includes(value) || SHARED_LISTS.has(name);
        if (!Array.isArray(value)) return [name, isObject(value) ? shareOf(value, isCommon) : value];
        return [name, parallel.includes(value) || (value.length === size && !isCommon) ? value[index] : value];
      }),
    );
  return shareOf(fields, false);
}

type Entry = readonly [name: string, value: Json | undefined];

/** Under a plural name, one completion's messages would be read back as a group. */
function inSingular(
  entries: Entry[],
  source: string | undefined,
  { completion }: RolloutRecord,
  map: FieldMap,
): Entry[] {
  const isPlural = source === "completions" || source === "responses";
  // Text keeps a mapped name, so that the same --map reads the row.
  const isMapped = map.completion !== undefined && typeof completion === "string";
  if (!isPlural || isMapped || !entries.some(([name]) => name === source)) return entries;
  return entries
    .filter(([name]) => name !== "completion")
    .map((entry) => (entry[0] === source ? ["completion", completion] : entry));
}
