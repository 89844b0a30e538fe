// Fills a judge's prompt so that what is put in stays text.
import type { RefinementCtx } from "zod";
import type { Turn } from "../model/rollout.js";
import { escapeTokens } from "../transcript/tokens.js";
import { stringifyJson } from "../util/json.js";

/** A LaTeX command, but not the `\n` of a template that was typed in a shell. */
const COMMAND = String.raw`\\(?![nrt]\b|n[A-Z])[a-zA-Z]+`;
/** `\boxed{answer}` shows the form of an answer, and is not verifiers' slot. */
const SLOT = new RegExp(String.raw`(?!(?<=${COMMAND})\{answer\})\{(\w[\w.-]*)\}`, "g");
const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const LATEX = new RegExp(String.raw`${COMMAND}\*?(?:\[[^\]]*\])?(?:${BRACED})+|[_^]${BRACED}`, "g");
/** Also as Python or Jinja would write one. A single letter or a number is more likely a set. */
const MEANT_AS_SLOT = /\{ *[a-z_][\w.-]+(?:\[[\w"']+\])*(?:![rs])? *\}/gi;
/** Tags that a judge's reply is read by, and that turns are shown in. Text that it might quote must not hold them. */
const READ_TAGS = ["verdict", "score", "answer", "think", "thinking", "turn", "call"];
/** A verdict as in `[[8]]` or `[[YES]]`. */
export const IN_BRACKETS = /\[\[ ?(-?[\w./ ]{1,20})\]\]/g;
const FENCES = ["```", '"""', "'''", "~~~"];

export function slotsOf(template: string): string[] {
  return [...template.matchAll(SLOT)].map(([, name = ""]) => name);
}

/** The names that are plainly meant as slots, and not as LaTeX or a set. */
export function fieldSlotsOf(template: string): string[] {
  return slotsOf(meantAsSlots(template).join(""));
}

function meantAsSlots(template: string): string[] {
  return [...new Set(template.replace(LATEX, " ").match(MEANT_AS_SLOT))];
}

/** For an option schema's `superRefine`, since the judge would be sent a slot that nothing fills as it stands. */
export function checkSlots(template: string, known: string[], context: RefinementCtx): void {
  const slots = known.map((name) => `{${name}}`);
  const unknown = meantAsSlots(template).filter((slot) => !slots.includes(slot));
  if (unknown.length === 0) return;
  context.addIssue({
    code: "custom",
    message: `nothing fills ${unknown.join(", ")}; the slots are ${slots.join(", ")}`,
  });
}

/**
 * One pass, so a value cannot fill a slot. Nor can it close a delimiter, plant a verdict or hold a special token.
 * `verdictKey` is the key of the JSON that the reply will be read by.
 */
export function fill(template: string, values: Record<string, string | Turn[]>, verdictKey?: string): string {
  const delimiters = [...template.matchAll(/<\/?([\w-]+)/g)].map(([, name]) => name);
  const tag = new RegExp(`<(?=[\\s/]{0,16}(?:${[...new Set([...READ_TAGS, ...delimiters])].join("|")})\\b)`, "gi");
  const fences = FENCES.filter((fence) => template.includes(fence)).map((fence) => new RegExp(`${fence[0]}{3,}`, "g"));
  const withoutKey = (text: string): string =>
    verdictKey === undefined ? text : text.replaceAll(`"${verdictKey}"`, `&quot;${verdictKey}&quot;`);
  const asText = (value: string): string =>
    fences.reduce(
      (text, fence) => text.replace(fence, (run) => [...run].join(" ")),
      withoutKey(escapeTokens(wellFormed(value)).replace(tag, "&lt;").replace(IN_BRACKETS, "[ [$1]]")),
    );
  const show = (value: string | Turn[]): string =>
    typeof value === "string" ? asText(value) : value.map((turn) => turnText(turn, asText)).join("\n");
  return template.replace(SLOT, (slot, name: string) =>
    Object.hasOwn(values, name) ? show(values[name] ?? "") : slot,
  );
}

/** Servers refuse half of a surrogate pair. */
function wellFormed(text: string): string {
  return Buffer.from(text).toString();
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
