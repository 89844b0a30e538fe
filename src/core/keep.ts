import { stringifyJson } from "./json.js";
import { fieldAt } from "./read-record.js";
import type { Rollout } from "./records.js";

const NAMING_FIELDS = ["id", "group", "task", "step"] as const;
const RESULT_FIELDS = new Set(["reward", "advantage", "correct", "group_size", "closed_by", "flat", "late", "scores"]);

/** Writes the input fields that `--keep` names. One that would clash with the row's own gains the prefix `input_`. */
export function keptFields(keep: readonly string[] | "all"): (rollout: Rollout, run?: string) => string {
  if (keep.length === 0) return () => "";
  const paths = keep === "all" ? undefined : [...new Set(keep)].map((name) => [name, name.split(".")] as const);
  return (rollout, run) => {
    const entries =
      paths?.map(([name, path]) => [name, fieldAt(rollout, path)] as const) ?? Object.entries(rollout.fields);
    let text = "";
    for (const [name, value] of entries) {
      if (value === undefined) continue;
      const own = NAMING_FIELDS.find((field) => field === name);
      if (own !== undefined && (value === null || String(rollout[own]) === String(value))) continue;
      let label = name;
      if (own !== undefined || RESULT_FIELDS.has(name) || (name === "run" && run !== undefined)) {
        do label = `input_${label}`;
        while (Object.hasOwn(rollout.fields, label));
      }
      text += `,${JSON.stringify(label)}:${stringifyJson(value)}`;
    }
    return text;
  };
}
