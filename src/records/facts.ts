// What a report needs to know of a rollout, besides its row.

import { conversationText } from "../model/messages.js";
import type { RolloutRecord, Turn } from "../model/rollout.js";
import { indexInRecord } from "../model/rollout.js";
import { readTranscript } from "../transcript/read.js";
import { type Json, stringifyJson } from "../util/json.js";

export const MAX_EXCERPT = 3000;

/** The start and the end of a text, where the question and the answer are. */
export interface Excerpt {
  start: string;
  /** How many characters lie between the two. */
  omitted: number;
  end: string;
}

export interface Facts {
  reference?: Excerpt | undefined;
  /** Of the model's own turns. */
  characters?: number | undefined;
  /** Equal for identical completions: the text itself, or its hash where it has to travel. */
  digest?: string | undefined;
  tokens?: number | undefined;
  finishReason?: string | undefined;
  /** The reward that the input already had. */
  old?: number | "unusable" | undefined;
}

/** What only an example needs. */
export interface Texts {
  prompt?: Excerpt | undefined;
  completion?: Excerpt | undefined;
}

export type Content = Partial<RolloutRecord>;

export function factsOf(content: Content, old: Json | undefined): { facts: Facts; texts: Texts } {
  const { prompt, reference, completion } = content;
  const transcript = completion === undefined ? undefined : readTranscript({ ...content, completion });
  const text = typeof completion === "string" ? completion : transcript && shown(transcript.turns);
  const expected = reference === undefined || typeof reference === "string" ? reference : stringifyJson(reference);
  return {
    facts: {
      reference: expected === undefined ? undefined : excerpt(expected, MAX_EXCERPT / 10),
      characters: transcript?.length,
      digest: text,
      tokens: content.completion_tokens,
      finishReason: content.finish_reason,
      old: rewardOf(ownShare(old, content)),
    },
    texts: {
      prompt: prompt === undefined ? undefined : excerpt(conversationText(prompt), MAX_EXCERPT / 2),
      completion: text === undefined ? undefined : excerpt(text, MAX_EXCERPT),
    },
  };
}

function excerpt(text: string, most: number): Excerpt {
  return shortened({ start: text, omitted: 0, end: "" }, most);
}

export function shortened(text: Excerpt, most: number): Excerpt {
  const { start, omitted, end } = text;
  if (start.length + end.length <= most) return text;
  // Neither cut may split a surrogate pair.
  const head = start.slice(0, Math.floor(most / 3)).replace(/[\ud800-\udbff]$/, "");
  const tail = (omitted > 0 ? end : start).slice(head.length - most).replace(/^[\udc00-\udfff]/, "");
  return { start: head, omitted: start.length + omitted + end.length - head.length - tail.length, end: tail };
}

/** A record that holds a whole group has a list of rewards, beside its list of completions. */
function ownShare(value: Json | undefined, { id = "", completion, fields = {} }: Content): Json | undefined {
  if (!Array.isArray(value) || completion === undefined) return value;
  const index = indexInRecord(id);
  const own: unknown[] = [completion, ...(typeof completion === "string" ? [] : completion)];
  const isCompletions = (list: Json | undefined): boolean =>
    Array.isArray(list) && list !== completion && list.length === value.length && own.includes(list[index]);
  return Object.values(fields).some(isCompletions) ? value[index] : value;
}

/** Messages as one text, with their reasoning and their calls. */
function shown(turns: Turn[]): string {
  const show = ({ role, reasoning, text, tool_calls: calls }: Turn): string => {
    const parts = [reasoning && `<think>${reasoning}</think>`, text, ...calls.map((call) => stringifyJson(call))];
    return (turns.length > 1 ? `${role}: ` : "") + parts.filter(Boolean).join("\n");
  };
  return turns.map(show).join("\n\n");
}

/** Tables hold numbers and booleans as text. NaN is how Python says that there is none. */
function rewardOf(value: Json | undefined): Facts["old"] {
  if (value === undefined || value === null || Number.isNaN(value)) return undefined;
  if (typeof value === "object") return "unusable";
  const word = typeof value === "string" ? value.trim().toLowerCase() : undefined;
  if (word === "" || word === "nan") return undefined;
  const number = Number(word === "true" || word === "false" ? word === "true" : value);
  return Math.abs(number) <= 1e100 ? number : "unusable";
}
