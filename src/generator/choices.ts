// One request's reply, taken apart into its choices.

import type { Chunk, Endpoint } from "../endpoint/endpoint.js";
import { EndpointFailure } from "../endpoint/failure.js";
import { finishReasonOf } from "../endpoint/reply.js";
import { Choice, type Generated } from "../records/choice.js";
import { isObject, type JsonObject } from "../util/json.js";

interface ChoicesOptions {
  /** How many were asked for. */
  count: number;
  /** The most characters that one may have. */
  maxLength: number;
  cancel: AbortSignal;
  /** Called at most once for each index below `count`, and never with a partial text. */
  onChoice(index: number, generated: Generated): void;
}

/** How long to wait for the token count, which follows the last choice's finish reason. */
const USAGE_WAIT_MS = 1000;

/** Resolves if every choice that the server began has finished. Those may be fewer than were asked for. */
export async function requestChoices(endpoint: Endpoint, payload: JsonObject, options: ChoicesOptions): Promise<void> {
  const enough = new AbortController();
  const giveUp = (): void => enough.abort();
  const reply = new Reply(options, giveUp);
  options.cancel.addEventListener("abort", giveUp);
  try {
    for await (const chunk of endpoint.post(payload, enough.signal)) reply.add(chunk);
    reply.end();
  } catch (error) {
    if (!reply.complete) throw error;
  } finally {
    options.cancel.removeEventListener("abort", giveUp);
    reply.close();
  }
}

class Reply {
  readonly #options: ChoicesOptions;
  readonly #hangUp: () => void;
  readonly #unfinished = new Map<number, Choice>();
  readonly #ended = new Set<number>();
  #finished = 0;
  /** Usage is summed over choices, so it is one's own only if there is no other. Until that is known, it waits here. */
  #sole: { index: number; generated: Generated } | undefined;
  #several = false;
  #usage: number | undefined;
  /** What the reply says of all its choices. vLLM's chat endpoint lists the prompt's ids once, in the first chunk. */
  readonly #common: Pick<Generated, "model" | "prompt_ids"> = {};
  #failure: EndpointFailure | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: ChoicesOptions, hangUp: () => void) {
    this.#options = options;
    this.#hangUp = hangUp;
  }

  get complete(): boolean {
    return this.#finished === this.#options.count;
  }

  add({ body, whole }: Chunk): void {
    this.#common.model ||= body.model ?? undefined;
    this.#common.prompt_ids ??= body.prompt_token_ids ?? undefined;
    const choices = Array.isArray(body.choices) ? body.choices.filter(isObject) : [];
    for (const [position, choice] of choices.entries()) {
      // A whole reply lists each choice once, whatever it calls them.
      this.#addChoice(whole || typeof choice.index !== "number" ? position : choice.index, choice, whole);
    }
    const tokens = isObject(body.usage) ? body.usage.completion_tokens : undefined;
    // A count from before the end is only a running total.
    if (this.#sole !== undefined && Number.isSafeInteger(tokens) && Number(tokens) > 0) this.#usage = Number(tokens);
    if (this.#several) this.#release(false);
    else if (this.complete && this.#usage !== undefined) this.#release(true);
  }

  end(): void {
    this.#release(!this.#several);
    if (this.#failure !== undefined) throw this.#failure;
    if (this.#unfinished.size > 0) throw new EndpointFailure("transient", "the reply ended before a finish reason");
    if (this.#finished === 0) throw new EndpointFailure("transient", "the reply had no choices");
  }

  close(): void {
    this.#release(false);
    clearTimeout(this.#timer);
  }

  #addChoice(index: number, delta: JsonObject, whole: boolean): void {
    if (!Number.isInteger(index) || index < 0 || index >= this.#options.count) {
      this.#several = true;
      return;
    }
    if (this.#ended.has(index)) return;
    const choice = this.#unfinished.get(index) ?? new Choice();
    this.#unfinished.set(index, choice);
    this.#several ||= this.#unfinished.size + this.#ended.size > 1;
    choice.add(delta);
    if (choice.length > this.#options.maxLength) throw completionTooLong(this.#options.maxLength);

    const reason = finishReasonOf(delta);
    if (reason === undefined && !whole) return;
    this.#unfinished.delete(index);
    this.#ended.add(index);
    if (reason === "abort" || reason === "error") {
      this.#failure = new EndpointFailure("transient", `the server ended the completion with "${reason}"`);
    } else this.#finish(index, choice.finish(reason));
  }

  #finish(index: number, generated: Generated): void {
    generated.model = this.#common.model;
    generated.prompt_ids ??= this.#common.prompt_ids;
    this.#finished++;
    if (this.#several) {
      this.#release(false);
      this.#options.onChoice(index, generated);
    } else this.#sole = { index, generated };
    if (this.#sole === undefined && !this.complete) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.complete ? this.#hangUp() : this.#release(false)), USAGE_WAIT_MS);
  }

  #release(withUsage: boolean): void {
    if (this.#sole === undefined) return;
    const { index, generated } = this.#sole;
    this.#sole = undefined;
    if (withUsage) generated.completion_tokens = this.#usage ?? generated.completion_tokens;
    this.#options.onChoice(index, generated);
  }
}

export function completionTooLong(limit: number): EndpointFailure {
  const advice = "limit it with --max-tokens, or raise --max-line-bytes";
  return new EndpointFailure("too_long", `a completion made its rollout longer than ${limit} bytes; ${advice}`);
}
