// What comes in: a rollout, and its completion as turns.

import type { Observable } from "rxjs";
import type { Json, JsonObject } from "../util/json.js";

export interface Message extends JsonObject {
  role?: string;
  content?: Json;
}

/** One sampled attempt, with its fields under their standard names. */
export interface RolloutRecord {
  readonly id: string;
  readonly group: string;
  readonly task: string | undefined;
  readonly step: number | undefined;
  readonly prompt: string | Message[] | undefined;
  readonly completion: string | Message[];
  readonly reference: Json | undefined;
  readonly finish_reason: string | undefined;
  readonly completion_tokens: number | undefined;
  readonly metadata: JsonObject | undefined;
  /** The input record as it came, unknown fields included. */
  readonly fields: JsonObject;
}

/** As a reward function gets it. */
export interface Rollout extends RolloutRecord {
  /** Read when it is first asked for. */
  readonly transcript: Transcript;
}

/** A completion, read as turns. */
export type Transcript = {
  turns: Turn[];
  /** The model's own text since the last user message that it answered. */
  reply: string;
  /** Whether the generator cut it off, or its reasoning never closes. */
  cut_off: boolean;
};

export type Turn = {
  role: "assistant" | "user" | "tool" | "system";
  reasoning: string;
  text: string;
  tool_calls: ToolCall[];
};

/** A malformed call has an empty name, or its arguments as text. */
export type ToolCall = { name: string; arguments: Json };

/** What the user says where a rollout does not. */
export interface TranscriptSettings {
  opened_by_prompt?: boolean | undefined;
  multi_turn?: boolean | undefined;
}

/** Records as the lines of a file would hold them, aliases and markers included. */
export type RolloutSource = Observable<object> | AsyncIterable<object> | Iterable<object>;

/** The place of a rollout in a record that holds its whole group, which its id ends with. */
export function indexInRecord(id: string): number {
  return Number(id.slice(id.lastIndexOf("-") + 1));
}

/** As much of a rollout as is at hand. */
export type PartOfRollout = Partial<RolloutRecord> & Pick<RolloutRecord, "completion">;
