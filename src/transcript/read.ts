// Reads a rollout's completion, with what its prompt and its record say about it.

import { contentText, promptText } from "../model/messages.js";
import type { Message, PartOfRollout, TranscriptSettings } from "../model/rollout.js";
import { likelyStop, removedStop, wasCutOff } from "./ending.js";
import { FAMILIES, type Family } from "./families.js";
import { type Context, type Opened, readFlat } from "./flat.js";
import { type Markers, markersFor, mayBeMarked, type ReasoningTags } from "./markers.js";
import { newTurn, type ParsedTurn, SPOKEN, textOf } from "./parts.js";
import { type PromptEnd, readPromptEnd, UNTOLD } from "./prompt.js";
import { REACH, startsAfresh } from "./run-on.js";
import { withGemmaTokens, withHarmonyTokens } from "./stripped.js";
import { readMessages } from "./structured.js";
import { ParsedTranscript } from "./transcript.js";

export interface TranscriptOptions extends TranscriptSettings {
  /** In the place of every family's markers of reasoning. */
  reasoning_tags?: ReasoningTags | undefined;
  /** Opening tags that mark no use of a tool. */
  ordinary?: readonly string[] | undefined;
}

/** Where a record keeps its completion as it was decoded, if `completion` has had its special tokens removed. */
export const WITH_TOKENS = "completion_with_special_tokens";

/** Where a record keeps its prompt as the model saw it, if `prompt` is the messages. */
const TEMPLATED = "templated_prompt";

const [HARMONY, GEMMA] = ["gpt-oss", "Gemma 4"].map((name) => FAMILIES.find((family) => family.name === name)) as [
  Family,
  Family,
];

export function readTranscript(rollout: PartOfRollout, options: TranscriptOptions = {}): ParsedTranscript {
  const templated = rollout.fields?.[TEMPLATED];
  const source = typeof templated === "string" ? { ...rollout, prompt: templated } : rollout;
  const { reasoning_tags: tags } = options;
  const end = promptEndOf(source.prompt, options);
  const opened = tags?.length === 0 ? false : (end.opens ?? options.opened_by_prompt);
  const decoded = source.fields?.[WITH_TOKENS];
  const given = typeof decoded === "string" ? decoded : source.completion;
  const isPlain = typeof given === "string" && !opened && tags === undefined && !mayBeMarked(given);
  const turns = isPlain ? [newTurn("assistant", given)] : readTurns(given, source, options, end, opened);
  return new ParsedTranscript(turns, wasCutOff(source), opened === undefined);
}

function readTurns(
  given: PartOfRollout["completion"],
  source: PartOfRollout,
  options: TranscriptOptions,
  end: PromptEnd,
  opened: Opened,
): ParsedTurn[] {
  const markers = markersFor(options.reasoning_tags, options.ordinary);
  let turns: ParsedTurn[] = [];
  if (typeof given === "string") {
    const text = restored(given + removedStop(given, source), source, end);
    readFlat(text, contextOf(source, end, text, markers), turns, opened);
    markInvented(turns, options.multi_turn);
  } else {
    const ending = { opened, cutOff: wasCutOff(source) === true, keepsReasoning: options.reasoning_tags?.length === 0 };
    turns = readMessages(withStop(given, source), contextOf(source, end, "", markers), ending);
  }
  const parts = turns.at(-1)?.parts ?? [];
  const closer = parts.at(-1)?.kind === "text" ? likelyStop(parts.at(-1)?.text ?? "", source) : "";
  if (closer !== "") parts.push({ kind: "text", text: closer, written: "" });
  return turns.length > 0 ? turns : [newTurn("assistant")];
}

/** A group's rollouts usually come together, with the same prompt. */
let lastPrompt: { prompt: PartOfRollout["prompt"]; end: PromptEnd } = { prompt: undefined, end: UNTOLD };

function promptEndOf(prompt: PartOfRollout["prompt"], { reasoning_tags: tags }: TranscriptOptions): PromptEnd {
  if (tags !== undefined || typeof prompt !== "string") return readPromptEnd(prompt, tags);
  if (prompt !== lastPrompt.prompt) lastPrompt = { prompt, end: readPromptEnd(prompt) };
  return lastPrompt.end;
}

function restored(text: string, { prompt }: PartOfRollout, { families }: PromptEnd): string {
  if (families === undefined) return withGemmaTokens(withHarmonyTokens(text, false), false);
  if (families.includes(HARMONY)) return withHarmonyTokens(text, true);
  if (families.includes(GEMMA)) return withGemmaTokens(text, true);
  // Most templates end with the newline after their header, but GLM's model writes it.
  return text.startsWith("\n") && !/\s/.test(String(prompt).slice(-1)) ? text.slice(1) : text;
}

function withStop(messages: Message[], source: PartOfRollout): Message[] {
  const last = messages.at(-1);
  const stop = typeof last?.content === "string" ? removedStop(last.content, source) : "";
  return stop === "" ? messages : messages.with(-1, { ...last, content: contentText(last?.content) + stop });
}

function contextOf({ prompt }: PartOfRollout, { families }: PromptEnd, text: string, markers: Markers): Context {
  let whole: string | undefined;
  return {
    markers,
    families: families ?? familiesEnding(text, markers),
    certain: families !== undefined,
    prompt: () => (whole ??= promptText(prompt)),
  };
}

/** The families that the token at the very end belongs to. Another's token before it did not stop the model. */
function familiesEnding(text: string, markers: Markers): Family[] | undefined {
  const tail = text.slice(-40).trimEnd();
  let last = markers.next(tail, 0, true);
  while (last !== undefined && last.end < tail.length) last = markers.next(tail, last.end, true);
  return last?.marker.kind === "end" && last.marker.families.length > 0 ? last.marker.families : undefined;
}

function markInvented(turns: ParsedTurn[], multiTurn: boolean | undefined): void {
  const first = turns.findIndex(({ role }) => role !== "assistant");
  const [previous, turn] = [turns[first - 1], turns[first]];
  if (multiTurn || previous === undefined || turn === undefined || turn.role === "tool") return;
  turn.invented = multiTurn === false || startsAfresh(textOf(previous, SPOKEN).slice(-REACH), textOf(turn, SPOKEN));
}

/** Text that came with no prompt and no record, such as a judge's. It is empty if its reasoning never closes. */
export function replyOf(completion: string): string {
  return readTranscript({ completion }).reply;
}
