import { isObject, type Json } from "./json.js";
import type { Message } from "./records.js";

export function isMessage(value: Json | undefined): value is Message {
  return isObject(value) && (typeof value.role === "string" || (value.role === undefined && "content" in value));
}

/** A message without a role is taken as the assistant's, and Gemma calls the assistant `model`. */
export function isAssistant(message: Message): boolean {
  return message.role === undefined || /^(?:assistant|model)$/i.test(message.role);
}

/** The text of the last assistant message that has any. */
export function completionText(completion: string | Message[]): string {
  if (typeof completion === "string") return completion;
  for (const message of completion.toReversed()) {
    const text = isAssistant(message) ? contentText(message.content) : "";
    if (text.trim() !== "") return text;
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
