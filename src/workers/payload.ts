// A rollout as another process gets it. The record travels as the text that it came in, which costs no encoding and
// keeps 18.0 a float for Python.
import type { FoundFields } from "../core/fields.js";
import { type Json, type JsonObject, stringifyExactly, valueAt } from "../core/json.js";
import { completionText } from "../core/messages.js";
import type { Reading } from "../core/read-record.js";
import type { RolloutRecord, TranscriptSettings } from "../core/records.js";
import { readTranscript } from "../transcript/read.js";

const CONTENT = ["prompt", "completion", "reference", "metadata"] as const;

export type Payload = [
  id: string,
  group: string,
  task: string | null,
  step: number | null,
  finishReason: string | null,
  tokens: number | null,
  /** Where the record has its prompt, completion, reference and metadata. */
  paths: (string | null)[],
  /** What is not as the record has it, `text` where the completion is messages, and any `transcript`. */
  derived: JsonObject | null,
  record: JsonObject,
];

/** Must be called before another record is read, since that reuses `reading.found`. With settings, it has the transcript. */
export function payloadsOf(
  { kind, rollouts, found }: Reading,
  source: string | undefined,
  transcript?: TranscriptSettings,
): string[] {
  const [first] = rollouts;
  if (first === undefined) return [];
  const paths = pathsOf(found);
  const shared = kind === "whole" ? undefined : (source?.replaceAll("\n", " ") ?? stringifyExactly(first.fields));
  return rollouts.map((rollout, seat) => {
    const record = shared ?? stringifyExactly(memberRecord(first.fields, found.completion.name ?? "", seat));
    const { id, group, task, step, finish_reason, completion_tokens } = rollout;
    const head = JSON.stringify([id, group, task, step, finish_reason, completion_tokens]).slice(0, -1);
    return `${head},${paths},${derivedOf(rollout, found, transcript)},${record}]`;
  });
}

/** A member of a whole group carries neither the others' completions nor their tokens. */
function memberRecord(fields: JsonObject, completions: string, seat: number): JsonObject {
  const { completion_ids: ids } = fields;
  return { ...fields, [completions]: undefined, completion_ids: Array.isArray(ids) ? ids[seat] : ids };
}

let last: { names: (string | undefined)[]; json: string } = { names: [], json: "" };

/** Records in a row nearly always have the same names. */
function pathsOf({ prompt, completion, reference, metadata }: FoundFields): string {
  const names = [prompt.name, completion.name, reference.name, metadata.name];
  if (names.some((name, index) => name !== last.names[index])) last = { names, json: JSON.stringify(names) };
  return last.json;
}

function derivedOf(rollout: RolloutRecord, found: FoundFields, transcript: TranscriptSettings | undefined): string {
  const { prompt, completion, metadata } = rollout;
  const isPlain =
    prompt === found.prompt.value && metadata === found.metadata.value && completion === found.completion.value;
  if (isPlain && typeof completion === "string" && transcript === undefined) return "null";
  const derived: JsonObject = typeof completion === "string" ? {} : { text: completionText(completion) };
  if (transcript !== undefined) derived.transcript = readTranscript(rollout, transcript).toJSON();
  for (const field of CONTENT) {
    if (rollout[field] !== found[field].value) derived[field] = rollout[field] ?? null;
  }
  return stringifyExactly(derived);
}

export function rolloutOf([
  id,
  group,
  task,
  step,
  finish_reason,
  completion_tokens,
  paths,
  derived,
  fields,
]: Payload): RolloutRecord {
  const at = (path: string | null | undefined): Json | undefined =>
    typeof path === "string" ? (fields[path] ?? valueAt(fields, path.split("."))) : undefined;
  const content = CONTENT.map((field, index) => [
    field,
    derived && field in derived ? derived[field] : at(paths[index]),
  ]);
  const standard = [...Object.entries({ id, group, task, step, finish_reason, completion_tokens }), ...content];
  return { ...Object.fromEntries(standard.map(([field, value]) => [field, value ?? undefined])), fields };
}
