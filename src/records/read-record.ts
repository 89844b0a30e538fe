// Turns one input record into rollouts, or says why it cannot.

import { isCutOff, readFinishReason } from "../model/finish-reason.js";
import type { GroupName } from "../model/group-key.js";
import { isAssistant, isItem, isMessage } from "../model/messages.js";
import type { Message, RolloutRecord } from "../model/rollout.js";
import type { Segment } from "../model/trajectory.js";
import { fieldError, RecordError } from "../util/errors.js";
import { hashValue } from "../util/hash.js";
import { isAbsent, isObject, type Json, type JsonObject, kindOf, valueAt } from "../util/json.js";
import { adviseMap, type FieldFinder, type Found, type FoundFields } from "./fields.js";
import type { SegmentReader } from "./segments.js";
import { count, mistyped } from "./values.js";

const NO_COMPLETION = { code: "no_completion" } as const;

export interface Reading extends GroupName {
  /** A `whole` record holds all of its group; an `ungrouped` one has nothing to be grouped by. */
  kind: "member" | "whole" | "ungrouped" | "marker";
  /** The group's size, where the record states it. */
  size: number | undefined;
  /** Whether the ids come from the record, and not from its position. */
  hasId: boolean;
  rollouts: RolloutRecord[];
  segment?: Segment | undefined;
  /** Good only until the next record is read. */
  found: FoundFields;
}

/** `fileStep` is the step of a record that states none. */
export function readRecord(
  record: Json,
  position: number,
  finder: FieldFinder,
  fileStep?: number,
  segments?: SegmentReader,
): Reading {
  if (!isObject(record)) throw new RecordError(`expected a JSON object, found ${kindOf(record)}`);
  const found = finder.find(record);
  const task = nameIn(found.task);
  const stated = count(found.step.value, "step", 0);
  let group = nameIn(found.group);

  if (record.type === "group_end") return readMarker(record, found, { group, task, step: stated }, fileStep);

  const step = stated ?? fileStep;
  const id = nameIn(found.id) ?? String(position);
  const reference = found.reference.value;
  const { prompt, completions, whole } = readTurns(found, record, finder.conversation);
  const segment = whole ? undefined : segments?.read(record, finder.keys);
  if (segment !== undefined) group ??= groupOfSegment(prompt, reference ?? null, finder.distinctions(record));
  const ungrouped = group === undefined && prompt === undefined;
  group ??= ungrouped
    ? (segment?.trajectory ?? id)
    : defaultGroup(prompt, reference ?? null, finder.distinctions(record));
  const metadata = readMetadata(found.metadata);

  const rollouts = new Array<RolloutRecord>(completions.length);
  for (let index = 0; index < rollouts.length; index++) {
    const reason = whole ? share(found.finish_reason, index, completions.length) : found.finish_reason.value;
    const tokens = whole ? share(found.completion_tokens, index, completions.length) : found.completion_tokens.value;
    rollouts[index] = {
      id: whole ? `${id}-${index}` : id,
      group,
      task,
      step,
      prompt,
      completion: completions[index] as RolloutRecord["completion"],
      reference,
      finish_reason: readFinishReason(reason) ?? endingOf(record, completions[index]),
      completion_tokens: count(tokens, "completion_tokens", 0),
      metadata,
      fields: record,
    };
  }
  const kind = whole ? "whole" : ungrouped ? "ungrouped" : "member";
  const size = kind === "member" ? count(found.group_size.value, "group_size", 1) : rollouts.length;
  return { kind, group, task, step, size, hasId: found.id.value !== undefined, rollouts, segment, found };
}

function defaultGroup(prompt: RolloutRecord["prompt"], reference: Json, distinctions: JsonObject | undefined): string {
  const text = hashValue([prompt, reference]);
  return distinctions === undefined ? text : `${text}+${hashValue(distinctions)}`;
}

/** Each turn may have a prompt of its own, so only what all the rows of a trajectory share can name its group. */
function groupOfSegment(
  prompt: RolloutRecord["prompt"],
  reference: Json,
  distinctions: JsonObject | undefined,
): string | undefined {
  const sampling = distinctions?.uid ?? distinctions?.groupindex;
  if (sampling !== undefined) return nameIn({ value: sampling, name: "uid" });
  const firstTurn = Array.isArray(prompt) ? prompt.findIndex(isAssistant) : -1;
  return firstTurn > 0 ? defaultGroup(prompt?.slice(0, firstTurn), reference, distinctions) : undefined;
}

/** As in `rollouts-step7.jsonl` or `global_step_7/rank0.jsonl`. A bare number may as well be a shard's. */
const STEP_IN_PATH = [/(?<![a-z])step[ _=-]?(\d{1,15})[^/]*$/i, /(?:^|\/)(?:global_)?step[_=-]?(\d{1,15})\/[^/]+$/i];

export function stepOfFile(path: string): number | undefined {
  const digits = STEP_IN_PATH.map((pattern) => pattern.exec(path)?.[1]).find(Boolean);
  return digits === undefined ? undefined : Number(digits);
}

/** A marker may use the standard names even where rollouts' fields are mapped. */
function readMarker(record: JsonObject, found: FoundFields, mapped: Partial<GroupName>, fileStep?: number): Reading {
  const own = (field: string): string | undefined => nameIn({ value: record[field], name: field });
  const group = mapped.group ?? own("group");
  if (group === undefined) throw new RecordError(`a group_end marker needs "group"`);
  const [task, step] = [mapped.task ?? own("task"), mapped.step ?? count(record.step, "step", 0) ?? fileStep];
  return { kind: "marker", group, task, step, size: count(record.size, "size", 0), hasId: false, rollouts: [], found };
}

/** The value at a path in the record as it came, else under the standard names. */
export function fieldAt(rollout: RolloutRecord, path: readonly string[]): Json | undefined {
  const own = valueAt(rollout.fields, path);
  if (own !== undefined) return own;
  return path.length > 1 && Object.hasOwn(rollout.fields, path.join("."))
    ? rollout.fields[path.join(".")]
    : valueAt(rollout, path);
}

interface Turns {
  prompt: RolloutRecord["prompt"];
  completions: RolloutRecord["completion"][];
  whole: boolean;
}

function readTurns(found: FoundFields, record: JsonObject, conversation: string): Turns {
  const prompt = found.prompt.value === undefined ? undefined : textOrMessages(found.prompt.value, found.prompt);
  const { value } = found.completion;
  return typeof value === "string"
    ? { prompt, completions: [value], whole: false }
    : otherTurns(found, record, prompt, conversation);
}

function otherTurns(
  found: FoundFields,
  record: JsonObject,
  prompt: RolloutRecord["prompt"],
  conversation: string,
): Turns {
  const { value, name: source } = found.completion;
  if (value === undefined) {
    if (readFinishReason(found.finish_reason.value) === "abort") return { prompt, completions: [""], whole: false };
    const empty = ["completion", "response", "output"].find((key) => key in record && isAbsent(record[key]));
    if (empty !== undefined)
      throw new RecordError(`no completion: "${empty}" is ${record[empty] ?? null}`, NO_COMPLETION);
    throw new RecordError(`no completion: ${adviseMap("completion", record)}`, NO_COMPLETION);
  }
  if (Array.isArray(value) && (source === "completions" || source === "responses" || typeof value[0] === "string")) {
    if (source === "completion" || source === "response") throw mistyped(source, "text or chat messages", value);
    if (value.length === 0) throw fieldError(source, "is an empty list");
    return {
      prompt,
      completions: withinLimit(value).map((item) => readable(textOrMessages(item, found.completion), found.completion)),
      whole: true,
    };
  }
  const completion = readable(textOrMessages(value, found.completion), found.completion);
  if (source !== conversation || typeof completion === "string")
    return { prompt, completions: [completion], whole: false };

  const firstTurn = completion.findIndex(isAssistant);
  if (firstTurn < 0) throw fieldError(source, "has no assistant turn");
  const before = firstTurn > 0 ? completion.slice(0, firstTurn) : undefined;
  return { prompt: prompt ?? before, completions: [completion.slice(firstTurn)], whole: false };
}

/** A record's completions are all held and grouped at once. */
const MAX_COMPLETIONS = 16_384;

export function withinLimit<Item>(completions: Item[]): Item[] {
  if (completions.length <= MAX_COMPLETIONS) return completions;
  throw new RangeError(`one record may hold ${MAX_COMPLETIONS} completions, not ${completions.length}`);
}

function textOrMessages(value: Json, found: Found): string | Message[] {
  if (typeof value === "string") return value;
  if (isMessage(value)) return [value];
  if (Array.isArray(value) && value.every(isMessage)) return value;
  throw mistyped(found.name, "text or chat messages with role and content", value);
}

export function nameIn({ value, name: source }: Pick<Found, "value" | "name">): string | undefined {
  if (value === undefined || typeof value === "string") return value;
  if (isAbsent(value)) return undefined;
  if (typeof value === "bigint" || (typeof value === "number" && Number.isFinite(value))) return String(value);
  throw mistyped(source, "text or an integer", value);
}

/** Without a finish reason, a record or its last message may still say that it was cut off. */
function endingOf(record: JsonObject, completion: RolloutRecord["completion"] | undefined): "length" | undefined {
  const last = typeof completion === "string" ? undefined : completion?.at(-1);
  return saysCutOff(record) || (last !== undefined && saysCutOff(last)) ? "length" : undefined;
}

function saysCutOff({ finish_reason, stop_reason, is_truncated, incomplete_details, status }: JsonObject): boolean {
  if (is_truncated === true || status === "incomplete" || status === "truncated") return true;
  return isObject(incomplete_details) || isCutOff(readFinishReason(finish_reason ?? stop_reason));
}

const SAID = ["content", "tool_calls", "function_call", "reasoning_content", "reasoning"];

/** Messages in which no text could be found must not be scored as an empty completion. */
function readable(completion: string | Message[], { name: source }: Found): string | Message[] {
  if (typeof completion === "string" || completion.length === 0) return completion;
  const turns = completion.filter(isAssistant);
  if (turns.length === 0) throw fieldError(source, "has no assistant turn");
  if (turns.some((turn) => isItem(turn) || SAID.some((key) => key in turn))) return completion;
  throw new RecordError(`the assistant's messages in "${source}" have no "content"`);
}

function readMetadata({ value }: Found): JsonObject | undefined {
  // Anything else stays within reach as an unknown field: `info`, for one, is often just a note.
  return isObject(value) ? value : undefined;
}

/** One rollout's part of a field that a whole group may give as a list. */
function share({ value, name: source }: Found, index: number, size: number): Json | undefined {
  if (!Array.isArray(value)) return value;
  if (value.length !== size) throw fieldError(source, `has ${value.length} items for ${size} completions`);
  return value[index];
}
