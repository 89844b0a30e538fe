// What a reader makes of a completion, before it is put to any use.
import type { ToolCall } from "../model/rollout.js";

export type Role = "assistant" | "user" | "tool" | "system";

export type PartKind =
  | "text"
  /** Text that the model wrapped in markers which nothing bears out. It is never the answer, but can contradict it. */
  | "doubtful"
  /** What looks like a call. It is doubtful text unless a result follows. */
  | "unconfirmed"
  | "call"
  | "reasoning"
  /** Tags that only a format reward looks at. */
  | "markup"
  /** GLM's tokens round an answer. */
  | "box"
  /** A next turn that the model made up. */
  | "invented"
  | "after end";

export interface Part {
  kind: PartKind;
  text: string;
  /** The same with its tags, where they differ. */
  written?: string;
}

export interface ParsedTurn {
  role: Role;
  parts: Part[];
  calls: ToolCall[];
  /** Its reasoning never closes. */
  unclosed?: boolean;
  /** The model cannot have written it, although it is in the same text. */
  certain?: boolean;
  /** A user's turn that the model seems to have made up. Neither it nor any later one counts. */
  invented?: boolean;
}

const ROLES: Record<string, Role> = {
  ...{ assistant: "assistant", model: "assistant", ai: "assistant" },
  ...{ user: "user", human: "user", system: "system", developer: "system" },
};

/** Any other name is a tool's, or the environment's. */
export function roleNamed(name: string): Role {
  const lower = name.toLowerCase();
  return Object.hasOwn(ROLES, lower) ? (ROLES[lower] as Role) : "tool";
}

export function newTurn(role: Role, text?: string): ParsedTurn {
  return { role, parts: text === undefined ? [] : [{ kind: "text", text }], calls: [] };
}

/** A result has followed the turn. */
export function confirmCalls(turn: ParsedTurn | undefined): void {
  for (const part of turn?.parts ?? []) if (part.kind === "unconfirmed") part.kind = "call";
}

/** What is said, as opposed to thought or sent to a tool. */
export const SPOKEN: readonly PartKind[] = ["text", "doubtful", "unconfirmed"];

export function textOf({ parts }: ParsedTurn, kinds: readonly PartKind[]): string {
  if (parts.length === 1) return kinds.includes((parts[0] as Part).kind) ? (parts[0] as Part).text.trim() : "";
  let text = "";
  let apart = false;
  for (const part of parts) {
    // What stood on either side of reasoning or of a call is not one word.
    if (kinds.includes(part.kind)) text += apart && text !== "" ? `\n${part.text}` : part.text;
    apart = part.kind === "reasoning" || part.kind === "call" || (apart && !kinds.includes(part.kind));
  }
  return text.trim();
}
