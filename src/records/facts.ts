// What a report needs to know of a rollout, besides its row.

import { conversationText } from "../model/messages.js";
import type { RolloutRecord, TranscriptSettings, Turn } from "../model/rollout.js";
import { indexInRecord } from "../model/rollout.js";
import { readTranscript } from "../transcript/read.js";
import { type Json, stringifyJson } from "../util/json.js";
import type { Excerpt, TurnExcerpt } from "./excerpts.js";
import { excerpt, MAX_EXCERPT, turnExcerpts } from "./excerpts.js";

export interface Facts {
  /** Enough of it to tell prompts of one name apart. */
  reference?: string | undefined;
  /** Of the model's own turns. */
  characters?: number | undefined;
  /** Equal for identical completions: the text itself, or its hash where it has to travel or wait. */
  digest?: string | undefined;
  /** Absent where they may count what tools wrote. */
  tokens?: number | undefined;
  finishReason?: string | undefined;
  /** The reward that the input already had. */
  old?: number | "unusable" | undefined;
}

/** What only an example needs. */
export interface Texts {
  prompt?: Excerpt | undefined;
  completion?: Excerpt | undefined;
  /** Only if the completion has more than one plain text. */
  turns?: TurnExcerpt[] | undefined;
  reference?: Excerpt | undefined;
}

export type Content = Partial<RolloutRecord>;

export function factsOf(
  content: Content,
  old: Json | undefined,
  settings: TranscriptSettings,
  whole = false,
): { facts: Facts; texts: Texts } {
  const { prompt, reference, completion } = content;
  const transcript = completion === undefined ? undefined : readTranscript({ ...content, completion }, settings);
  const turns = transcript?.turns ?? [];
  const text = typeof completion === "string" ? completion : transcript && shown(turns);
  const most = whole ? undefined : MAX_EXCERPT / 2;
  const isPlain = turns.length <= 1 && !turns[0]?.reasoning && !turns[0]?.tool_calls[0];
  const expected = reference === undefined || typeof reference === "string" ? reference : stringifyJson(reference);
  return {
    facts: {
      reference: expected?.slice(0, 100),
      characters: transcript?.length,
      digest: text,
      tokens: turns.some(({ role }) => role !== "assistant") ? undefined : content.completion_tokens,
      finishReason: content.finish_reason,
      old: rewardOf(ownShare(old, content)),
    },
    texts: {
      prompt: prompt === undefined ? undefined : excerpt(conversationText(prompt), most),
      completion: text === undefined ? undefined : excerpt(text, MAX_EXCERPT),
      turns: isPlain ? undefined : turnExcerpts(turns),
      reference: expected === undefined ? undefined : excerpt(expected, most),
    },
  };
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
