// Reads a row's place in a trajectory. Its other fields have common names, so they count only beside a trajectory's id.

import type { FieldMap, SEGMENT_NAMES } from "../model/plan.js";
import type { Segment } from "../model/trajectory.js";
import { RecordError } from "../util/errors.js";
import { hashValue } from "../util/hash.js";
import { isAbsent, isObject, type Json, type JsonObject, jsonOrText, stringifyJson, valueAt } from "../util/json.js";
import { adviseMap, folded } from "./fields.js";
import { count, mistyped } from "./values.js";

type Field = (typeof SEGMENT_NAMES)[number];

const NAMES: Record<Field, string[]> = {
  trajectory: ["trajectory", "trajectory_id", "traj_uid", "traj_id", "trajectory_ids"],
  turn: ["turn"],
  last: ["last", "is_last_step"],
  turn_reward: ["turn_reward", "step_reward", "step_scores"],
  state: ["state", "anchor_obs", "state_hash"],
};
/** Data sets also keep whole transcripts under "trajectory". */
const ID = /^(?!\{|\[\s*[\]{"'])[^\n]{1,256}$/;
const BOOLEANS = new Map(Object.entries({ true: true, false: false, 1: true, 0: false }));

export class SegmentReader {
  readonly #map: FieldMap;
  readonly #mapped: string[];
  /** With the id for a trajectory, each row is an attempt of its own. */
  readonly #isOff: boolean;
  #keys: readonly string[] = [];
  /** Where records with those keys may have each field, unless they are no part of a trajectory. */
  #paths: Record<Field, string[]> | undefined;

  constructor(map: FieldMap) {
    this.#map = map;
    this.#mapped = Object.values(map);
    this.#isOff = map.trajectory === "id" || (map.trajectory !== undefined && map.trajectory === map.id);
  }

  /** `keys` are the record's. They are the very same list for as long as they do not change. */
  read(record: JsonObject, keys: readonly string[]): Segment | undefined {
    if (keys !== this.#keys) [this.#keys, this.#paths] = [keys, this.#pathsAmong(keys)];
    const paths = this.#paths;
    if (paths === undefined) return undefined;
    const values = (field: Field): Json[] =>
      paths[field].map((path) => record[path] ?? valueAt(record, path.split(".")) ?? null).filter(isGiven);
    const trajectory = values("trajectory").map(idIn).find(Boolean);
    const [[turn], [last]] = [values("turn"), values("last")];
    if (trajectory === undefined) {
      const isEarlier = BOOLEANS.get(String(last).toLowerCase()) === false;
      const isPlaced = isEarlier && (turn !== undefined || record.is_last_step !== undefined);
      if (!isPlaced && this.#map.trajectory === undefined) return undefined;
      throw new RecordError(`no id for this row's trajectory: ${adviseMap("trajectory", record)}`);
    }
    const [[reward], [state]] = [values("turn_reward"), values("state")];
    return {
      trajectory,
      turn: count(turn, "turn", 0),
      last: last === undefined ? undefined : flagIn(last),
      turnReward: reward === undefined ? undefined : rewardIn(reward),
      state: state === undefined ? undefined : hashValue(state),
    };
  }

  #pathsAmong(keys: readonly string[]): Record<Field, string[]> | undefined {
    // A row of NeMo Gym's is a whole attempt, and any trajectory that it names is the one that its prompt came from.
    if (this.#isOff || (this.#map.trajectory === undefined && keys.includes("responses_create_params")))
      return undefined;
    const free = new Map(keys.filter((key) => !this.#mapped.includes(key)).map((key) => [folded(key), key]));
    const pathsOf = (field: Field): string[] => {
      const mapped = this.#map[field];
      return mapped === undefined ? NAMES[field].flatMap((name) => free.get(folded(name)) ?? []) : [mapped];
    };
    if (pathsOf("trajectory").length + pathsOf("last").length === 0) return undefined;
    const fields = Object.keys(NAMES) as Field[];
    return Object.fromEntries(fields.map((field) => [field, pathsOf(field)])) as Record<Field, string[]>;
  }
}

function isGiven(value: Json): boolean {
  return !isAbsent(value) && value !== "";
}

function idIn(value: Json): string | undefined {
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  if (typeof value === "string") return ID.test(value) ? value : undefined;
  // SkyRL's.
  const { instance_id, repetition_id } = isObject(value) ? value : ({} as JsonObject);
  return isAbsent(repetition_id) ? undefined : `${instance_id}_${stringifyJson(repetition_id)}`;
}

function flagIn(value: Json): boolean {
  const flag = BOOLEANS.get(String(value).toLowerCase());
  if (flag === undefined) throw mistyped("last", "true or false", value);
  return flag;
}

function rewardIn(value: Json): number {
  const reward = typeof value === "string" ? jsonOrText(value) : value;
  if (typeof reward === "number" && Math.abs(reward) <= 1e100) return reward;
  throw mistyped("turn_reward", "a number", value);
}
