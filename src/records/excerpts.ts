// Long texts and transcripts, cut down for a page.

import type { Turn } from "../model/rollout.js";
import { stringifyJson } from "../util/json.js";
import { sumOf } from "../util/lists.js";

export const MAX_EXCERPT = 3000;
/** A transcript of several turns may have this many times the characters of one text. */
const ROOM_FOR_TURNS = 4;
/** A turn is worth showing if it gets about this many characters. */
const TURN_CHARACTERS = 200;

/** The start and the end of a text, where the question and the answer are. */
export interface Excerpt {
  start: string;
  /** How many characters lie between the two. */
  omitted: number;
  end: string;
}

export interface TurnExcerpt {
  /** Its place in the transcript. A long one lacks some in the middle. */
  index: number;
  role: string;
  reasoning: Excerpt;
  text: Excerpt;
  calls: { name: string; arguments: Excerpt }[];
}

export function excerpt(text: string, most = Number.POSITIVE_INFINITY): Excerpt {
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

export function turnExcerpts(turns: Turn[]): TurnExcerpt[] {
  const whole = turns.map(({ role, reasoning, text, tool_calls }, index) => ({
    index,
    role,
    reasoning: excerpt(reasoning),
    text: excerpt(text),
    calls: tool_calls.slice(0, 50).map(({ name, arguments: given }) => ({
      name: String(name).slice(0, 100),
      arguments: excerpt(typeof given === "string" ? given : stringifyJson(given)),
    })),
  }));
  return shortenedTurns(whole, MAX_EXCERPT);
}

/** The longest parts are cut first, so that short turns stay whole. */
export function shortenedTurns(turns: TurnExcerpt[], characters: number): TurnExcerpt[] {
  const room = turns.length > 1 ? characters * ROOM_FOR_TURNS : characters;
  const most = Math.ceil(room / TURN_CHARACTERS);
  const shown = turns.filter((_, at) => at < most / 3 || at >= turns.length - (2 * most) / 3);
  const lengths = shown
    .flatMap(({ reasoning, text, calls }) => [reasoning, text, ...calls.map((call) => call.arguments)])
    .map(({ start, end }) => start.length + end.length);
  let each = room;
  while (each > 40 && sumOf(lengths, (length) => Math.min(length, each)) > room) each = Math.floor(each * 0.8);
  return shown.map((turn) => ({
    ...turn,
    reasoning: shortened(turn.reasoning, each),
    text: shortened(turn.text, each),
    calls: turn.calls.map((call) => ({ ...call, arguments: shortened(call.arguments, each) })),
  }));
}
