// Finds a rollout's fields under the names that trainers give them.

import type { FieldMap, FieldName } from "../model/plan.js";
import { FIELD_NAMES } from "../model/plan.js";
import { fieldError, RecordError } from "../util/errors.js";
import { isAbsent, type Json, type JsonObject, valueAt } from "../util/json.js";

/** Each field's names, in order of preference. */
const NAMES: Record<FieldName, readonly string[]> = {
  id: ["id"],
  group: ["group", "group_id", "prompt_id", "example_id", "custom_id"],
  group_size: ["group_size"],
  step: ["step"],
  task: ["task", "data_source"],
  prompt: ["prompt"],
  completion: ["completion", "response", "solution_str", "completions", "responses"],
  reference: ["reference", "ground_truth", "gts", "reward_model.ground_truth"],
  finish_reason: ["finish_reason"],
  completion_tokens: ["completion_tokens"],
  metadata: ["metadata", "extra_info", "info"],
};

/** Names that mean other things too, so each is taken only when it is the sole candidate. */
const VAGUE_NAMES: Partial<Record<FieldName, string[]>> = {
  prompt: ["input", "question"],
  completion: ["output", "messages"],
  reference: ["label", "answer"],
};
/** Fields that tell problems with the same text apart: their media, or the name that verl or slime gave a sampling. */
export const DISTINGUISHING =
  /^(?:uid|group[ _-]?index|(?:image|video|audio)(?:[ _-]?(?:url|path|file|id|data))?s?|multi[ _-]?modal[ _-]?(?:data|inputs))$/i;
const VAGUE = 100;
const MAX_REMEMBERED_KEYS = 1000;

interface Alias {
  field: FieldName;
  name: string;
  /** The path below the record's own key. */
  below: string[];
  rank: number;
  used: boolean;
}

/** One field of the record that was last read. */
export class Found {
  value: Json | undefined;
  alias: Alias | undefined;
  rival: Alias | undefined;

  /** The name that the record has it under. */
  get name(): string | undefined {
    return this.alias?.name;
  }
}

interface Candidate {
  key: string;
  alias: Alias;
  found: Found;
}

export type FoundFields = Record<FieldName, Found>;

/** Their defaults would regroup the input, so a mapping that finds nothing must not fall back on them. */
const IDENTIFYING: FieldName[] = ["id", "group", "task", "step"];

export class FieldFinder {
  /** The field that holds the prompt's messages as well as the completion's. */
  readonly conversation: string;
  readonly #required: [field: FieldName, path: string][];
  readonly #byKey = new Map<string, Candidate[]>();
  readonly #aliases: Alias[] = [];
  readonly #fields = Object.fromEntries(FIELD_NAMES.map((field) => [field, new Found()])) as FoundFields;
  /** What the last record's keys can stand for, since the next one is likely to have the same. */
  #keys: string[] = [];
  #candidates: Candidate[] = [];
  /** Those of `#keys` that are distinguishing, once that has been asked. */
  #distinguishing: string[] | undefined;
  readonly #distinguishedBy = new Set<string>();
  readonly #mapped: string[];
  readonly #spellings: Map<string, string>;
  /** What each key that has been met is a spelling of, which is mostly itself. */
  readonly #meanings = new Map<string, string>();
  /** The keys of the last record that `respelt` saw, and what they become if any changes. */
  #givenKeys: string[] = [];
  #meantKeys: string[] | undefined;

  /** Those of `required` that are mapped must be found. */
  constructor(map: FieldMap, required: readonly FieldName[] = IDENTIFYING) {
    const mapped = Object.values(map);
    this.conversation = map.messages ?? "messages";
    this.#mapped = mapped;
    const known = [...fieldsByKey(map).keys()];
    this.#spellings = new Map([
      ...known.map((key) => [folded(key), key] as const),
      ...known.map((key) => [key, key] as const),
    ]);
    this.#required = required.flatMap((field) => (map[field] === undefined ? [] : [[field, map[field]]]));
    for (const field of FIELD_NAMES) {
      const path = map[field];
      if (path !== undefined) {
        this.#add(field, path, 0);
        continue;
      }
      // A name that the user gave to one field is no alias of another.
      const free = (name: string): boolean => (name === field && name !== map.turn) || !mapped.includes(name);
      for (const [rank, name] of NAMES[field].filter(free).entries()) this.#add(field, name, rank);
      for (const name of VAGUE_NAMES[field]?.filter(free) ?? []) this.#add(field, name, VAGUE);
    }
  }

  /** The record with `Ground Truth` as `ground_truth`, and so on: the very same one, unless that took a change. */
  respelt(record: JsonObject): JsonObject {
    if (!hasKeys(record, this.#givenKeys)) {
      const keys = Object.keys(record);
      this.#meantKeys = this.#meantBy(keys);
      this.#givenKeys = keys;
    }
    const meant = this.#meantKeys;
    return meant === undefined
      ? record
      : Object.fromEntries(Object.values(record).map((value, at) => [meant[at], value]));
  }

  /** A null or a NaN counts as absent. The result is reused by the next call. */
  find(record: JsonObject): FoundFields {
    for (const { found } of this.#candidates) found.value = found.alias = found.rival = undefined;
    if (!hasKeys(record, this.#keys)) {
      this.#keys = Object.keys(record);
      this.#candidates = this.#keys.flatMap((key) => this.#byKey.get(key) ?? []);
      this.#distinguishing = undefined;
    }
    for (const { key, alias, found } of this.#candidates) {
      const value = alias.below.length === 0 ? record[key] : valueAt(record[key], alias.below);
      if (!isAbsent(value)) offer(found, alias, value as Json);
    }
    for (const { found } of this.#candidates) {
      const { alias, rival } = found;
      if (alias === undefined) continue;
      if (rival !== undefined) {
        const { field, name } = alias;
        throw fieldError(name, `or "${rival.name}" could be the ${field}; choose with --map ${field}=${name}`);
      }
      alias.used = true;
    }
    for (const [field, path] of this.#required) {
      if (this.#fields[field].alias !== undefined || record.type === "group_end") continue;
      throw new RecordError(`no "${path}" for the ${field}: ${adviseMap(field, record)}`);
    }
    return this.#fields;
  }

  /** What else than its text sets the problem apart, in the record that `find` last saw. */
  distinctions(record: JsonObject): JsonObject | undefined {
    this.#distinguishing ??= this.#keys.filter((key) => DISTINGUISHING.test(key) && !this.#mapped.includes(key));
    let distinctions: JsonObject | undefined;
    for (const key of this.#distinguishing) {
      const [name, value] = [folded(key), record[key]];
      if (isEmpty(value) || (name === "uid" && value === this.#fields.id.value)) continue;
      distinctions = { ...distinctions, [name]: value };
      this.#distinguishedBy.add(key.toLowerCase());
    }
    return distinctions;
  }

  /** Those of the record that `find` last saw. */
  get keys(): readonly string[] {
    return this.#keys;
  }

  get distinguishedBy(): string | undefined {
    return this.#distinguishedBy.values().next().value;
  }

  /** The names other than the standard ones that have been read so far, as `field=name`. */
  aliasesUsed(): string[] {
    return this.#aliases
      .filter(({ used, field, name }) => used && name !== field)
      .map(({ field, name }) => `${field}=${name}`)
      .concat([...this.#distinguishedBy].map((key) => `group=prompt and ${key}`));
  }

  #meantBy(keys: string[]): string[] | undefined {
    if (keys.every((key) => this.#meaningOf(key) === key)) return undefined;
    const exact = new Set(keys);
    const meant = keys.map((key) => (exact.has(this.#meaningOf(key)) ? key : this.#meaningOf(key)));
    const twice = meant.find((key, at) => key !== keys[at] && meant.indexOf(key) !== at);
    if (twice !== undefined) throw new RecordError(`two fields could be "${twice}"; rename one`);
    return meant.some((key, at) => key !== keys[at]) ? meant : undefined;
  }

  #meaningOf(key: string): string {
    let meaning = this.#meanings.get(key);
    if (meaning !== undefined) return meaning;
    // A key such as `_id` is a database's own.
    meaning = key.startsWith("_") ? key : (this.#spellings.get(key) ?? this.#spellings.get(folded(key)) ?? key);
    if (this.#meanings.size < MAX_REMEMBERED_KEYS && key.length < 100) this.#meanings.set(key, meaning);
    return meaning;
  }

  #add(field: FieldName, name: string, rank: number): void {
    const [head = name, ...below] = name.split(".");
    const list = (key: string, path: string[]): void => {
      const candidate = { key, alias: { field, name, below: path, rank, used: false }, found: this.#fields[field] };
      this.#aliases.push(candidate.alias);
      this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), candidate]);
    };
    list(head, below);
    // Flattened tables keep the dots in a column's name.
    if (below.length > 0) list(name, []);
  }
}

/** Every key that a field may be found under or below. */
export function fieldsByKey(map: FieldMap): Map<string, FieldName> {
  const paths = [
    ...FIELD_NAMES.flatMap((field) =>
      [...NAMES[field], ...(VAGUE_NAMES[field] ?? [])].map((path) => ({ field, path })),
    ),
    ...FIELD_NAMES.flatMap((field) => (map[field] === undefined ? [] : [{ field, path: map[field] }])),
  ];
  return new Map(paths.flatMap(({ field, path }) => [path, path.split(".")[0] as string].map((key) => [key, field])));
}

/** A name without what its spellings differ in. */
export function folded(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

function isEmpty(value: Json | undefined): boolean {
  return isAbsent(value) || value === "" || (typeof value === "object" && Object.values(value ?? {}).every(isEmpty));
}

function hasKeys(record: JsonObject, keys: readonly string[]): boolean {
  let index = 0;
  for (const key in record) if (key !== keys[index++]) return false;
  return index === keys.length;
}

function offer(found: Found, alias: Alias, value: Json): void {
  if (alias.rank === VAGUE && alias.name === "label" && typeof value === "boolean") return;
  if (found.alias === undefined || alias.rank < found.alias.rank) {
    found.value = value;
    found.alias = alias;
    found.rival = undefined;
  } else if (alias.rank === VAGUE && found.alias.rank === VAGUE) {
    found.rival = alias;
  }
}

/** Lists a record's fields and says how to point rollscore at the right one. */
export function adviseMap(field: keyof FieldMap, record: JsonObject): string {
  const names = Object.keys(record).map((name) => (isAbsent(record[name]) ? `${name} (empty)` : name));
  const listed = names.slice(0, 20).join(", ").slice(0, 400) + (names.length > 20 ? ", …" : "");
  return `the record has ${names.length > 0 ? listed : "no fields"}; name the field with --map ${field}=FIELD`;
}

/**
 * What pandas, databases and spreadsheets leave where a value is missing, once it has been made text. `None`, `NA` and
 * `null` are not among them, since they can be answers.
 */
export const MISSING_AS_TEXT =
  /^(?:nan|<NA>|NaT|\\N|#(?:N\/A|NA|NAME\?|(?:VALUE|REF|DIV\/0|NUM|NULL|SPILL|CALC|ERROR)!))$/;

const REFERENCE_NAMES = [...NAMES.reference, ...(VAGUE_NAMES.reference ?? [])];

/** Why a record gave no reference. */
export function noReference(record: JsonObject): string {
  const values = REFERENCE_NAMES.flatMap((name) => [record[name], valueAt(record, name.split("."))]);
  const isGiven = values.some((value) => value !== undefined && isAbsent(value));
  return isGiven ? "the reference is empty" : `no reference: ${adviseMap("reference", record)}`;
}
