// Fills a judge's prompt so that what is put in stays text.
import { stringifyJson } from "../core/json.js";
import type { Turn } from "../core/records.js";
import { escapeTokens } from "../transcript/tokens.js";

const SLOT = /\{(\w+)\}/g;
/** Tags that a judge's reply is read by, and that turns are shown in. Text that it might quote must not hold them. */
const READ_TAGS = ["verdict", "score", "answer", "think", "thinking", "turn", "call"];
const FENCES = ["```", '"""', "'''", "~~~"];

export function slotsOf(template: string): string[] {
  return [...template.matchAll(SLOT)].map(([, name = ""]) => name);
}

/** One pass, so a value cannot fill a slot. Nor can it close a delimiter, plant a verdict or hold a special token. */
export function fill(template: string, values: Record<string, string | Turn[]>): string {
  const delimiters = [...template.matchAll(/<\/?([\w-]+)/g)].map(([, name]) => name);
  const tag = new RegExp(`<(?=[\\s/]{0,16}(?:${[...new Set([...READ_TAGS, ...delimiters])].join("|")})\\b)`, "gi");
  const fences = FENCES.filter((fence) => template.includes(fence)).map((fence) => new RegExp(`${fence[0]}{3,}`, "g"));
  const asText = (value: string): string =>
    fences.reduce(
      (text, fence) => text.replace(fence, (run) => [...run].join(" ")),
      escapeTokens(value).replace(tag, "&lt;"),
    );
  const show = (value: string | Turn[]): string =>
    typeof value === "string" ? asText(value) : value.map((turn) => turnText(turn, asText)).join("\n");
  return template.replace(SLOT, (slot, name: string) =>
    Object.hasOwn(values, name) ? show(values[name] ?? "") : slot,
  );
}

/** Without its reasoning. */
function turnText({ role, text, tool_calls: calls }: Turn, asText: (value: string) => string): string {
  const lines = [asText(text), ...calls.map((call) => `<call>${asText(stringifyJson(call))}</call>`)];
  return `<turn role="${role}">\n${lines.filter(Boolean).join("\n")}\n</turn>`;
}

/** Bare punctuation wins some judges over, so it is not shown to them. */
export function saysSomething(text: string): boolean {
  return /[\p{L}\p{N}]|[^\P{S}`~^|<>=+$]/u.test(text);
}
