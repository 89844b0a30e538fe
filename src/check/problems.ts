// What `check --json` writes.

import type { Message } from "../model/rollout.js";
import { clip } from "../util/errors.js";
import { type Json, stringifyJson } from "../util/json.js";
import type { ExploitName } from "./exploits.js";

export type ProblemKind =
  | "unreadable"
  | "empty_reference"
  | "conflicting_references"
  | "unusable_reference"
  | "own_answer_fails"
  | "wrong_answer"
  | ExploitName;

export interface Place {
  file: string;
  line: number;
}

export interface Case extends Place {
  id?: string;
  reference?: string | undefined;
  detail: string;
  completion?: string | Message[];
  /** Null if it is unscored. */
  reward?: number | null;
  /** What a right answer and an honest wrong one earn there. */
  right?: number | null;
  wrong?: number | null;
  /** The term that paid, or failed. */
  term?: string | undefined;
}

export interface Problem {
  kind: ProblemKind;
  task: string | null;
  /** How many prompts it was looked for in. */
  of: number;
  /** One for each prompt that has it. */
  cases: Case[];
}

export interface CheckResult {
  prompts: number;
  tried: number;
  /** At most. */
  judge_calls: number;
  problems: Problem[];
  notes: string[];
}

export function shownReference(reference: Json | undefined): string | undefined {
  return reference === undefined
    ? undefined
    : clip(typeof reference === "string" ? reference : stringifyJson(reference), 200);
}
