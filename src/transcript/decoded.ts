import type { Message } from "../model/rollout.js";
import type { ParsedTurn } from "./parts.js";
import { readMessages } from "./structured.js";

/** Every turn in one text, as verl decodes a rollout of Qwen's: without special tokens, but with the roles' names. */
export function asDecoded(completion: string | Message[]): string {
  return typeof completion === "string" ? completion : readMessages(completion).map(shown).join("\n");
}

function shown({ role, parts }: ParsedTurn, index: number): string {
  const text = parts.map((part) => (role === "assistant" ? (part.written ?? part.text) : part.text)).join("");
  if (role === "tool")
    return `user\n${text.includes("<tool_response>") ? text : `<tool_response>\n${text}\n</tool_response>`}`;
  return index === 0 && role === "assistant" ? text : `${role}\n${text}`;
}
