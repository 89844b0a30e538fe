// Says so when `--against` names a field that holds no rewards.
import { ConfigError } from "../util/errors.js";
import { isObject, type Json } from "../util/json.js";
import type { Log } from "../util/log.js";
import { unknownName } from "../util/validation.js";
import type { RunGroup } from "./group.js";
import type { Report } from "./shape.js";

const ROWS_OWN = /^(?:reward|advantage|correct|group_size|flat|late|scores\..*)$/;

const ROLLOUTS_BEFORE_WARNING = 10_000;

/** Later rollouts may yet have the field, so it only warns. But a typo should not cost a long run. */
export function oldFieldWatcher(field: string, log: Log): (group: RunGroup) => void {
  let left = ROLLOUTS_BEFORE_WARNING;
  return ({ members }) => {
    if (left <= 0) return;
    if (members.some(({ facts }) => typeof facts.old === "number")) left = 0;
    else {
      left -= members.length;
      if (left <= 0) log.warn(`--against: no rollout so far has a number in "${field}"`);
    }
  };
}

/** Refuses a comparison with a field that no rollout has a number in. `first` is the input's first record. */
export function checkOldField({ all: { against }, source }: Report, first: Json | undefined): void {
  if (against === null) return;
  const { field, missing, unusable } = against;
  if (missing.count + unusable.count < missing.of) return;
  const numbers = numberPaths(first).filter((path) => source.scored_now || !ROWS_OWN.test(path));
  const fault =
    unusable.count > 0
      ? `"${field}" never holds a number or a boolean`
      : numbers.length > 0
        ? unknownName("field", field, numbers.slice(0, 30))
        : `no rollout has "${field}"`;
  const advice = source.scored_now || unusable.count > 0 ? "" : ". A scored run has only the fields that --keep named";
  throw new ConfigError(`--against: ${fault}${advice}`);
}

function numberPaths(record: Json | undefined, prefix = ""): string[] {
  if (!isObject(record)) return [];
  return Object.entries(record).flatMap(([key, value]) =>
    typeof value === "number" || typeof value === "boolean" ? [prefix + key] : numberPaths(value, `${prefix}${key}.`),
  );
}
