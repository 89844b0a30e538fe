// Reads OpenAI's messages, Anthropic's blocks and the Responses API's items into turns.

import { contentText } from "../model/messages.js";
import type { Message } from "../model/rollout.js";
import { isAbsent, isObject, type Json, type JsonObject, stringifyJson } from "../util/json.js";
import { callOf } from "./calls.js";
import { THINK } from "./families.js";
import { type Context, type Opened, readFlat } from "./flat.js";
import { confirmCalls, newTurn, type ParsedTurn, roleNamed } from "./parts.js";

/** Servers differ in the name, and some send the same text under two. */
const REASONING_KEYS = ["reasoning_content", "reasoning", "thinking"];

type BlockKind = "reasoning" | "call" | "result";
/** By their `type`. Any other block is text, or has none. */
const BLOCKS: [RegExp, BlockKind][] = [
  [/^(?:reasoning|thinking|redacted_thinking)$/, "reasoning"],
  [/(?:tool_use|_call)$/, "call"],
  [/(?:tool_result|_call_output)$/, "result"],
];

interface Ending {
  opened: Opened;
  cutOff: boolean;
  /** Whether reasoning counts as text. */
  keepsReasoning: boolean;
}

const PLAIN: Ending = { opened: false, cutOff: false, keepsReasoning: false };

/** Without a context, a message's text is not searched for markers. */
export function readMessages(messages: Message[], context?: Context, ending = PLAIN): ParsedTurn[] {
  const turns: ParsedTurn[] = [];
  /** The model's turn, while the next block may still add to it. */
  let turn: ParsedTurn | undefined;
  const own = (): ParsedTurn => {
    if (turn !== undefined && turn === turns.at(-1)) return turn;
    turn = newTurn("assistant");
    turns.push(turn);
    return turn;
  };
  const other = (role: ParsedTurn["role"], text: string): void => {
    if (role === "tool") confirmCalls(turns.at(-1));
    turns.push({ role, parts: [{ kind: "text", text, written: "\n" }], calls: [], certain: true });
  };
  const add: Record<BlockKind, (block: JsonObject) => void> = {
    reasoning(block) {
      const text = reasoningIn(block.thinking ?? block.text ?? block.content) || reasoningIn(block.summary);
      const written = THINK[0] + text + THINK[1];
      own().parts.push(ending.keepsReasoning ? { kind: "text", text: written } : { kind: "reasoning", text, written });
    },
    call(block) {
      const call = callOf(block) ?? callOf({ name: block.type, ...block }) ?? { name: "", arguments: block };
      const { arguments: given } = call;
      const written = `${own().parts.length > 0 ? "\n" : ""}<tool_call>\n${stringifyJson(call)}\n</tool_call>`;
      own().calls.push(call);
      own().parts.push({ kind: "call", text: typeof given === "string" ? given : stringifyJson(given), written });
    },
    result: (block) => other("tool", resultText(block.content ?? block.output)),
  };

  const last = messages.findLast((message) => roleOf(message) === "assistant");
  for (const [index, message] of messages.entries()) {
    const role = roleOf(message);
    const itemKind = isAbsent(message.role) ? kindOf(message) : undefined;
    // Items add to one turn, whereas each message is a turn.
    const follows = messages[index - 1]?.type;
    if (!message.type || !follows || (message.type === "message" && follows === "message")) turn = undefined;
    if (itemKind !== undefined) add[itemKind](message);
    else if (role === "tool") other(role, resultText(message.content));
    else {
      const thought = role === "assistant" && REASONING_KEYS.map((key) => reasoningIn(message[key])).find(Boolean);
      if (thought) add.reasoning({ text: thought });
      const calls = role === "assistant" ? [message.tool_calls, message.function_call].flat().filter(isFilled) : [];
      for (const block of blocksOf(message.content ?? message.refusal ?? message)) {
        if (typeof block !== "string") add[block.kind](block.block);
        else if (role !== "assistant") other(context && wrapsResult(block, context, turns) ? "tool" : role, block);
        else if (context === undefined) own().parts.push({ kind: "text", text: block });
        else {
          // A server that finds no end to the reasoning leaves it in the content.
          const isRaw = message === last && calls.length === 0 && own().parts.length === 0;
          readFlat(block, context, turns, isRaw && ending.opened, own());
        }
      }
      for (const call of calls) add.call(call);
      if (role === "assistant" && turn === undefined) own();
    }
  }
  const final = turns.at(-1);
  const [thought, ...others] = final?.parts.filter(({ kind, text }) => kind !== "text" || text.trim() !== "") ?? [];
  if (final !== undefined && ending.cutOff && thought?.kind === "reasoning" && others.length === 0) {
    final.unclosed = true;
    thought.written = THINK[0] + thought.text;
  }
  return turns;
}

function roleOf({ role }: Message): ParsedTurn["role"] {
  return roleNamed(role ?? "assistant");
}

/** A table gives every message each field that any has, with nulls in it. */
function isFilled(value: Json | undefined): value is JsonObject {
  return isObject(value) && Object.values(value).some((item) => (isObject(item) ? isFilled(item) : !isAbsent(item)));
}

function kindOf({ type }: JsonObject): BlockKind | undefined {
  return typeof type === "string" ? BLOCKS.find(([pattern]) => pattern.test(type))?.[1] : undefined;
}

/** Texts that follow each other are one text. */
function blocksOf(content: Json | undefined): (string | { kind: BlockKind; block: JsonObject })[] {
  const blocks: ReturnType<typeof blocksOf> = [];
  for (const block of [content].flat()) {
    const kind = isObject(block) ? kindOf(block) : undefined;
    const text = isObject(block) && block.type === "refusal" ? String(block.refusal) : contentText(block);
    if (kind !== undefined) blocks.push({ kind, block: block as JsonObject });
    else if (typeof blocks.at(-1) === "string") blocks.push(`${blocks.pop()}${text}`);
    else if (text !== "") blocks.push(text);
  }
  return blocks;
}

function reasoningIn(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(reasoningIn).join("\n");
  const text = isObject(value) ? value.text : value;
  return typeof text === "string" ? text : "";
}

function resultText(content: Json | undefined): string {
  return contentText(content) || (typeof content === "object" && content !== null ? stringifyJson(content) : "");
}

/** Environments without a tool role send the result as the user, in its tags. */
function wrapsResult(text: string, { markers }: Context, turns: ParsedTurn[]): boolean {
  const first = markers.next(text.trimStart().slice(0, 100), 0);
  const previous = turns.at(-1);
  const isDue = previous !== undefined && (previous.calls.length > 0 || previous.role === "tool");
  return isDue && first?.start === 0 && (first.marker.kind === "result" || first.marker.kind === "envelope");
}
