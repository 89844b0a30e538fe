import { isAbsent, isObject, type Json } from "../util/json.js";
import type { Message } from "./rollout.js";

/** The Responses API's items, and Anthropic's blocks where they come without their message. */
const ITEM =
  /^(?:reasoning|thinking|redacted_thinking|text|output_text|\w*tool_use|\w*tool_result|\w+_call(?:_output)?)$/;

export function isMessage(value: Json | undefined): value is Message {
  if (!isObject(value)) return false;
  return typeof value.role === "string" || (isAbsent(value.role) && ("content" in value || isItem(value)));
}

export function isItem({ type }: Message): boolean {
  return typeof type === "string" && ITEM.test(type);
}

/** A message without a role is taken as the assistant's, and Gemma calls the assistant `model`. */
export function isAssistant({ role, type }: Message): boolean {
  if (typeof role === "string") return /^(?:assistant|model)$/i.test(role);
  return typeof type !== "string" || !/_(?:output|result)$/.test(type);
}

/** The text of the last assistant message that has any, since the last user message that was answered. */
export function completionText(completion: string | Message[]): string {
  if (typeof completion === "string") return completion;
  for (let at = completion.findLastIndex(isAssistant); at >= 0; at--) {
    const message = completion[at] as Message;
    const text = contentText(message.type === "reasoning" ? "" : (message.content ?? message));
    if (text.trim() === "") continue;
    if (isAssistant(message)) return text;
    if (message.role === "user") break;
  }
  return "";
}

export function promptText(prompt: string | Message[] | undefined): string {
  return typeof prompt === "string" ? prompt : (prompt ?? []).map(({ content }) => contentText(content)).join("\n");
}

/** A prompt for a person or a judge to read. Where it has several turns, each begins with its role. */
export function conversationText(prompt: string | Message[] | undefined): string {
  if (!Array.isArray(prompt) || prompt.length < 2) return promptText(prompt);
  return prompt.map(({ role = "assistant", content }) => `${role}: ${contentText(content)}`).join("\n\n");
}

export function contentText(content: Json | undefined): string {
  if (Array.isArray(content)) return content.map(contentText).join("");
  if (!isObject(content)) return String(content ?? "");
  const isText = content.type === undefined || ["text", "input_text", "output_text"].includes(String(content.type));
  return isText && typeof content.text === "string" ? content.text : "";
}
