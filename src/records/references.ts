// Joins the records of a references file to rollouts, by group or by id and never by order.
import type { FieldMap, FieldName, References } from "../model/plan.js";
import { RecordError } from "../util/errors.js";
import {
  isAbsent,
  isObject,
  type Json,
  type JsonObject,
  kindOf,
  parseJson,
  stringifyExactly,
  valueAt,
} from "../util/json.js";
import { textsAt } from "../util/shared-table.js";
import { FieldFinder, fieldsByKey } from "./fields.js";
import { nameIn } from "./read-record.js";

export interface Entry extends JsonObject {
  line: number;
  group: string | undefined;
  id: string | undefined;
  /** Its fields that a rollout can take, under the standard names. */
  standard: Partial<Record<(typeof JOINED)[number], Json>>;
  /** Those that rollscore has no name for. */
  others: JsonObject;
}

const JOINED = ["reference", "prompt", "task", "metadata", "group_size"] as const;

/** Makes entries of a references file's records. `--map` counts for the paths that a record has. */
export function entryReader(map: FieldMap): (record: Json, line: number) => Entry {
  const finders = new Map<string, FieldFinder>();
  const known = fieldsByKey(map);
  const speller = new FieldFinder(map);
  return (given, line) => {
    if (!isObject(given)) throw new RecordError(`expected a JSON object, found ${kindOf(given)}`);
    const record = speller.respelt(given);
    const usable = Object.entries(map).filter(
      ([, path]) => !isAbsent(record[path] ?? valueAt(record, path.split("."))),
    );
    const finder = finders.get(String(usable)) ?? new FieldFinder(Object.fromEntries(usable));
    finders.set(String(usable), finder);
    const found = finder.find(record);
    const group = nameIn(found.group);
    // A batch's requests may each have an id of their own, beside the group that they share.
    const request = found.group.name === "custom_id" || isAbsent(record.custom_id) ? undefined : record.custom_id;
    const id = nameIn(request === undefined ? found.id : { value: request, name: "custom_id" });
    if (group === undefined && id === undefined) {
      throw new RecordError("it has neither a group nor an id, and references are never joined by their order");
    }
    const standard = Object.fromEntries(JOINED.map((field) => [field, found[field].value]));
    standard.prompt ??= valueAt(record, ["body", "messages"]) ?? valueAt(record, ["body", "prompt"]);
    const isOther = ([key]: [string, unknown]): boolean => !known.has(key) && key !== "type" && key !== "body";
    return { line, group, id, standard, others: Object.fromEntries(Object.entries(record).filter(isOther)) };
  };
}

/** `some` is a count with its noun, such as "3 rollouts". */
export function unjoinedNote(some: string): string {
  return `Not found in the references file: ${some}. Each keeps its own reference.`;
}

export class ReferenceJoiner {
  readonly #references: References;
  readonly #map: FieldMap;
  readonly #finder: FieldFinder;
  /** A group's rollouts usually come together. */
  #last: { group: string; entries: Entry[] } | undefined;

  constructor(references: References, map: FieldMap) {
    this.#references = references;
    this.#map = map;
    // The file may supply the task, so a record need not have one yet.
    this.#finder = new FieldFinder(map, ["id", "group"]);
  }

  /**
   * The file's reference replaces the record's. Its other fields only fill in what the record lacks. A record that is
   * not in the file comes back as it is.
   */
  join(record: JsonObject): JsonObject {
    if (record.type === "group_end") return record;
    const found = this.#finder.find(record);
    const [group, id] = [nameIn(found.group), nameIn(found.id)];
    const entry = this.#entryFor(group, id, nameIn(found.task));
    if (entry === undefined) {
      if (found.reference.value !== undefined) return record;
      const { file } = this.#references;
      if ((group ?? id) === undefined) throw new RecordError(`it has no group or id to look up in ${file}`);
      throw new RecordError(`${file} has no ${group === undefined ? `id "${id}"` : `group "${group}"`}`);
    }

    const added: JsonObject = {};
    const add = (field: FieldName, value: Json | undefined): void => {
      if (value !== undefined) added[this.#map[field] ?? field] = value;
    };
    for (const field of JOINED) {
      if (field === "reference" || found[field].value === undefined) add(field, entry.standard[field]);
    }
    if (group === undefined || (found.group.name === "custom_id" && entry.id === group)) add("group", entry.group);
    // Of two keys that spell one path, the first is read.
    return { ...added, ...entry.others, ...record, ...added };
  }

  #entryFor(group: string | undefined, id: string | undefined, task: string | undefined): Entry | undefined {
    const ofTask = ({ standard }: Entry): boolean => task === undefined || String(standard.task ?? task) === task;
    if (group !== undefined && this.#last?.group !== group) this.#last = { group, entries: this.#entriesAt(group) };
    const underGroup = group === undefined ? [] : (this.#last?.entries.filter(ofTask) ?? []);
    const inGroup = underGroup.filter((entry) => entry.group === group);
    if (inGroup.length > 0) {
      const own = inGroup.filter((entry) => id !== undefined && entry.id === id);
      return this.#agreed(own.length > 0 ? own : inGroup, `group "${group}"`);
    }
    // One file's id is often the other's group. Where both have groups and they differ, a shared id is chance.
    const underId = id === undefined || id === group ? [] : this.#entriesAt(id).filter(ofTask);
    const byId = underId.filter((entry) => group === undefined || (entry.id === id && entry.group === undefined));
    const name = byId.length > 0 ? `id "${id}"` : `group "${group}"`;
    return this.#agreed([...underGroup, ...byId], byId.length * underGroup.length > 0 ? undefined : name);
  }

  #entriesAt(key: string): Entry[] {
    const entries = textsAt(this.#references.table, key).map((text) => parseJson(text) as Entry);
    return entries.filter(({ group, id }) => group === key || id === key);
  }

  /** Without a `name`, some were found by the rollout's group and some by its id. */
  #agreed([first, ...rest]: Entry[], name: string | undefined): Entry | undefined {
    const content = ({ standard: { reference, prompt } }: Entry): string => stringifyExactly([reference, prompt]);
    const rival = first && rest.find((entry) => content(entry) !== content(first));
    if (first === undefined || rival === undefined) return first;
    const lines = `lines ${first.line} and ${rival.line} of ${this.#references.file}`;
    if (name !== undefined) throw new RecordError(`${lines} are both for ${name}, and they differ`);
    throw new RecordError(`${lines} have its group and its id as their "id"; give that file a "group" field`);
  }
}
