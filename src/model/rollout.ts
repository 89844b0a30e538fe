// The nouns: what comes in, and what goes out.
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

export const FAILURE_CODES = [
  "timeout",
  "crashed",
  "threw",
  "bad_result",
  "bad_reference",
  "invalid",
  "unavailable",
] as const;
export type FailureCode = (typeof FAILURE_CODES)[number];

/** One reward function's result for one rollout. */
export type Score = Scored | Skipped | Failed;

export interface Scored {
  status: "scored";
  value: number;
  /** Absent if the value decides, and `null` if the reward only shapes. */
  correct?: boolean | null;
  answer?: string;
  explanation?: string;
  metrics?: Record<string, number>;
  /** Only from `rollscore explain`. */
  trace?: Record<string, string>;
}

export interface Skipped {
  status: "skipped";
  explanation?: string;
}

export interface Failed {
  status: "failed";
  code: FailureCode;
  message: string;
  /** What the reward counts in this score's place. */
  fallback?: number;
}

export const CLOSINGS = ["size", "marker", "timeout", "input_end", "shutdown"] as const;
export type ClosedBy = (typeof CLOSINGS)[number];

/** What comes out for one rollout. With the estimator `none`, `advantage` and the group's fields are absent. */
export interface Row {
  id: string;
  group: string;
  task?: string;
  step?: number;
  /** Only from a server, for a run with a name. */
  run?: string;
  reward: number | null;
  advantage?: number;
  correct: boolean | null;
  group_size?: number;
  closed_by?: ClosedBy;
  flat?: boolean;
  late?: true;
  scores: Record<string, Score>;
  [keptField: string]: unknown;
}

/** What comes out for one finished group. */
export interface Group {
  id: string;
  group: string;
  task?: string;
  step?: number;
  closed_by: ClosedBy;
  flat: boolean;
  late?: true;
  mean: number | null;
  std: number | null;
  config_hash: string;
  rollouts: Row[];
}

/** A line of input that gave no row. */
export interface Rejection {
  file: string;
  line: number;
  reason: string;
  text: string;
  /** Set on every piece but the last of a line too long to hold at once. */
  continues?: true;
  /** Set when it is too large or too deep, rather than malformed. */
  pastLimit?: true | undefined;
  /** Set when no worker lived to read it, which may be no fault of its own. */
  unread?: true;
}

/** Records as the lines of a file would hold them, aliases and markers included. */
export type RolloutSource = Observable<object> | AsyncIterable<object> | Iterable<object>;

/** The place of a rollout in a record that holds its whole group, which its id ends with. */
export function indexInRecord(id: string): number {
  return Number(id.slice(id.lastIndexOf("-") + 1));
}
