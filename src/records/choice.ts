import type { Message } from "../model/rollout.js";
import { isObject, type Json, type JsonObject, stringifyJson, valueAt } from "../util/json.js";

/** A finished choice, under the names that a rollout has. */
export interface Generated extends JsonObject {
  completion: string | Message[];
  finish_reason: string | undefined;
  /** The stop string or token, where the server names it. */
  stop_reason?: Json | undefined;
  completion_tokens?: number | undefined;
  completion_ids?: Json[] | undefined;
  /** One for each token. */
  logprobs?: Json[] | undefined;
  prompt_ids?: Json | undefined;
  model?: Json | undefined;
  /** Why it was aborted. */
  generator_error?: string;
}

interface ToolCall extends JsonObject {
  id: string | undefined;
  type: "function";
  function: { name: string; arguments: string };
}

/** What an empty tool call counts for, so that a flood of them is bounded too. */
const TOOL_CALL_LENGTH = 64;
/** The least that a number adds to a list in JSON. */
const NUMBER_LENGTH = 2;

/** One choice of a reply, put together from its deltas. */
export class Choice {
  /** Characters so far. */
  length = 0;
  #content = "";
  #reasoning = "";
  readonly #toolCalls = new Map<number, ToolCall>();
  #lastCall = -1;
  readonly #lists: Pick<Generated, "completion_ids" | "logprobs"> = {};
  #promptIds: Json | undefined;
  #stop: Json | undefined;

  add(choice: JsonObject): void {
    const delta = [choice.delta, choice.message].find(isObject) ?? { content: choice.text };
    this.#content += this.#counted(delta.content) || this.#counted(delta.refusal);
    // Some servers send the same text under both names.
    this.#reasoning += this.#counted(delta.reasoning) || this.#counted(delta.reasoning_content);
    if (Array.isArray(delta.tool_calls)) for (const call of delta.tool_calls.filter(isObject)) this.#addToolCall(call);
    // vLLM's name, and SGLang's.
    for (const stop of [choice.stop_reason, choice.matched_stop]) if (stop !== undefined) this.#stop = stop;
    this.#extend("completion_ids", choice.token_ids ?? choice.response_token_ids);
    this.#extend("logprobs", logprobsIn(choice.logprobs));
    this.#promptIds ??= choice.prompt_token_ids ?? undefined;
  }

  finish(reason: string | undefined): Generated {
    const calls = [...this.#toolCalls].sort(([a], [b]) => a - b).map(([, call]) => call);
    // The server's reasoning parser took the tags away, and format rewards look for them.
    const cutOff = this.#content === "" && calls.length === 0 && reason !== "stop";
    const thought = this.#reasoning === "" ? "" : `<think>${this.#reasoning}${cutOff ? "" : "</think>"}`;
    const content = thought + this.#content;
    const completion = calls.length === 0 ? content : [{ role: "assistant", content, tool_calls: calls }];
    const ending = { finish_reason: reason, stop_reason: this.#stop };
    const tokens = this.#lists.completion_ids?.length;
    return { completion, ...ending, completion_tokens: tokens, ...this.#lists, prompt_ids: this.#promptIds };
  }

  #extend(name: "completion_ids" | "logprobs", items: Json | undefined): void {
    if (!Array.isArray(items)) return;
    this.#lists[name] ??= [];
    for (const item of items) this.#lists[name].push(item);
    this.length += NUMBER_LENGTH * items.length;
  }

  #addToolCall({ index, id, function: part }: JsonObject): void {
    const name = typeof id === "string" && id !== "" ? id : undefined;
    // Without an index, a new id begins a new call.
    const continues = this.#lastCall >= 0 && (name === undefined || name === this.#toolCalls.get(this.#lastCall)?.id);
    this.#lastCall = typeof index === "number" ? index : this.#lastCall + (continues ? 0 : 1);
    let call = this.#toolCalls.get(this.#lastCall);
    if (call === undefined) {
      call = { id: name, type: "function", function: { name: "", arguments: "" } };
      this.#toolCalls.set(this.#lastCall, call);
      this.length += TOOL_CALL_LENGTH;
    }
    call.id ??= name;
    if (!isObject(part)) return;
    if (part.name !== call.function.name) call.function.name += this.#counted(part.name);
    call.function.arguments += this.#counted(isObject(part.arguments) ? stringifyJson(part.arguments) : part.arguments);
  }

  #counted(value: Json | undefined): string {
    if (Array.isArray(value)) return value.map((part) => this.#counted(isObject(part) ? part.text : part)).join("");
    if (typeof value !== "string") return "";
    this.length += value.length;
    return value;
  }
}

/** The chat endpoint lists an object for each token, and the completions endpoint only its number. */
function logprobsIn(logprobs: Json | undefined): Json | undefined {
  const tokens = valueAt(logprobs, ["content"]);
  if (!Array.isArray(tokens)) return valueAt(logprobs, ["token_logprobs"]);
  return tokens.map((token) => valueAt(token, ["logprob"]) ?? null);
}
