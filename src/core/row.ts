// Rows as JSON text. Workers write all that they can know; the main thread only fills in the gap.
import { type FinishedGroup, type ScoredRollout, verdictOf } from "./batch.js";
import { hashText } from "./hash.js";
import { stringifyJson } from "./json.js";
import { fieldAt, type GroupName } from "./read-record.js";
import type { Rollout, Score } from "./records.js";

/** A group's identity, which is also how its rows name it. */
export function groupKey({ group, task, step }: GroupName): string {
  const key = `"group":${quote(group)}`;
  return `${key}${task === undefined ? "" : `,"task":${quote(task)}`}${step === undefined ? "" : `,"step":${step}`}`;
}

export function rowHead(id: string, key: string, reward: number | null): string {
  return `{"id":${quote(id)},${key},"reward":${reward}`;
}

/** `names` are the terms' names, quoted. */
export function rowTail(names: readonly string[], scores: readonly Score[], kept: string): string {
  let text = `,"scores":{`;
  for (let index = 0; index < names.length; index++) {
    text += `${index > 0 ? "," : ""}${names[index]}:${scoreText(scores[index] as Score)}`;
  }
  return `${text}}${kept}}`;
}

function scoreText(score: Score): string {
  if (score.status !== "scored") return JSON.stringify(score);
  let text = `{"status":"scored","value":${score.value}`;
  if (score.correct !== undefined) text += `,"correct":${score.correct}`;
  if (score.answer !== undefined) text += `,"answer":${quote(score.answer)}`;
  if (score.explanation !== undefined) text += `,"explanation":${quote(score.explanation)}`;
  if (score.metrics !== undefined) text += `,"metrics":${JSON.stringify(score.metrics)}`;
  return `${text}}`;
}

const NEEDS_ESCAPING = /[^ !#-[\]-~]/;

function quote(text: string): string {
  return NEEDS_ESCAPING.test(text) ? JSON.stringify(text) : `"${text}"`;
}

const NAMING_FIELDS = ["id", "group", "task", "step"] as const;
const RESULT_FIELDS = new Set(["reward", "advantage", "correct", "group_size", "closed_by", "flat", "late", "scores"]);

/** Writes the input fields that `--keep` names. One that would clash with the row's own gains the prefix `input_`. */
export function keptFields(keep: readonly string[] | "all"): (rollout: Rollout) => string {
  if (keep.length === 0) return () => "";
  const paths = keep === "all" ? undefined : [...new Set(keep)].map((name) => [name, name.split(".")] as const);
  return (rollout) => {
    const entries =
      paths?.map(([name, path]) => [name, fieldAt(rollout, path)] as const) ?? Object.entries(rollout.fields);
    let text = "";
    for (const [name, value] of entries) {
      if (value === undefined) continue;
      const own = NAMING_FIELDS.find((field) => field === name);
      if (own !== undefined && (value === null || String(rollout[own]) === String(value))) continue;
      let label = name;
      if (own !== undefined || RESULT_FIELDS.has(name)) {
        do label = `input_${label}`;
        while (Object.hasOwn(rollout.fields, label));
      }
      text += `,${quote(label)}:${stringifyJson(value)}`;
    }
    return text;
  };
}

/** A group's rows in input order, each followed by `separator`. */
export function rowsText({ members, advantages, closedBy, flat, late }: FinishedGroup, separator: string): string {
  const shared =
    advantages && `,"group_size":${members.length},"closed_by":"${closedBy}","flat":${flat}${lateText(late)}`;
  let text = "";
  for (let index = 0; index < members.length; index++) {
    const { row, gap, terms } = members[index] as ScoredRollout;
    const correct = `,"correct":${verdictOf(terms[0])}`;
    const filling = advantages === undefined ? correct : `,"advantage":${advantages[index]}${correct}${shared}`;
    text += row.slice(0, gap) + filling + row.slice(gap) + separator;
  }
  return text;
}

/** One record for a group. Its id comes from its identity and its members' ids, so it is the same on every delivery. */
export function groupText(group: FinishedGroup, configHash: string): string {
  const { closedBy, flat, late, mean, std, members } = group;
  const [key] = group.key.split("\n");
  const ids = members.map(({ row }) => row.slice(0, row.indexOf(`,"group":`)));
  const id = hashText(`${key}${ids.sort().join()}`);
  const summary = `"closed_by":"${closedBy}","flat":${flat}${lateText(late)},"mean":${mean},"std":${std}`;
  return `{"id":"${id}",${key},${summary},"config_hash":"${configHash}","rollouts":[${rowsText(group, ",").slice(0, -1)}]}`;
}

function lateText(late: boolean): string {
  return late ? `,"late":true` : "";
}

/** The scores that a worker wrote into a row. */
export function scoresOf({ row }: ScoredRollout): Record<string, Score> {
  return JSON.parse(row).scores;
}
