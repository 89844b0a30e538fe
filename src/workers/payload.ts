// A rollout as another process gets it. The record travels as the text that it came in, which costs no encoding and
// keeps 18.0 a float for Python.

import { completionText } from "../model/messages.js";
import type { Need } from "../model/plan.js";
import type { RolloutRecord, TranscriptSettings } from "../model/rollout.js";
import type { FoundFields } from "../records/fields.js";
import type { Reading } from "../records/read-record.js";
import { asDecoded } from "../transcript/decoded.js";
import { readTranscript } from "../transcript/read.js";
import { type Json, type JsonObject, stringifyExactly, valueAt } from "../util/json.js";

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
  /** What is not as the record has it, `text` where the completion is messages, and what its terms need. */
  derived: JsonObject | null,
  record: JsonObject,
];

/** What Python's terms need worked out, and how. */
export interface Needs {
  needs: readonly Need[];
  transcript: TranscriptSettings;
}

/** Gives the payload of the record's rollout at an index. `found` must stay as it is until then. */
export function payloadsOf(
  { kind, rollouts, found }: Reading,
  source: string | undefined,
  needs: Needs,
): (index: number) => string {
  const paths = JSON.stringify(CONTENT.map((field) => found[field].name));
  const fields = rollouts[0]?.fields ?? {};
  const recordAt =
    kind === "whole"
      ? memberRecords(fields, found.completion.name ?? "")
      : () => source?.replaceAll("\n", " ") ?? stringifyExactly(fields);
  return (index) => {
    const rollout = rollouts[index] as RolloutRecord;
    const { id, group, task, step, finish_reason, completion_tokens } = rollout;
    const head = JSON.stringify([id, group, task, step, finish_reason, completion_tokens]).slice(0, -1);
    return `${head},${paths},${derivedOf(rollout, found, needs)},${recordAt(index)}]`;
  };
}

/** A member of a whole group carries neither the others' completions nor their tokens. The rest is encoded once. */
function memberRecords({ completion_ids: ids, ...fields }: JsonObject, completions: string): (index: number) => string {
  const shared = stringifyExactly({ ...fields, [completions]: undefined }).slice(1);
  return (index) => {
    const own = Array.isArray(ids) ? ids[index] : ids;
    return own === undefined
      ? `{${shared}`
      : `{"completion_ids":${stringifyExactly(own)}${shared === "}" ? "" : ","}${shared}`;
  };
}

function derivedOf(rollout: RolloutRecord, found: FoundFields, { needs, transcript }: Needs): string {
  const { prompt, completion, metadata } = rollout;
  const isPlain =
    prompt === found.prompt.value && metadata === found.metadata.value && completion === found.completion.value;
  if (isPlain && typeof completion === "string" && !needs.includes("transcript")) return "null";
  const derived: JsonObject = typeof completion === "string" ? {} : { text: completionText(completion) };
  if (needs.includes("transcript")) derived.transcript = readTranscript(rollout, transcript).toJSON();
  if (needs.includes("decoded") && typeof completion !== "string") derived.decoded = asDecoded(completion);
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
