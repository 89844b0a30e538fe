import { ConfigError } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { unknownName } from "../core/validation.js";
import type { Report } from "./shape.js";

const ROWS_OWN = /^(?:reward|advantage|correct|group_size|flat|late|scores\..*)$/;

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
  const advice =
    source.scored_now || unusable.count > 0 ? "" : `. A scored run has it only if it was scored with --keep ${field}`;
  throw new ConfigError(`--against: ${fault}${advice}`);
}

function numberPaths(record: Json | undefined, prefix = ""): string[] {
  if (!isObject(record)) return [];
  return Object.entries(record).flatMap(([key, value]) =>
    typeof value === "number" || typeof value === "boolean" ? [prefix + key] : numberPaths(value, `${prefix}${key}.`),
  );
}
