import { Agent, type Dispatcher, request } from "undici";
import { clip } from "../util/errors.js";
import { isObject, type JsonObject, jsonOrText, stringifyJson } from "../util/json.js";
import type { Log } from "../util/log.js";
import type { Address } from "./address.js";
import { retryAfterMs } from "./backoff.js";
import {
  describeNetworkError,
  EndpointFailure,
  type ErrorReply,
  errorIn,
  type FailureKind,
  kindOfNetworkError,
  kindOfReply,
  messageIn,
} from "./failure.js";
import { RefusedParameters } from "./parameters.js";
import { replyParts } from "./reply.js";

interface EndpointOptions {
  /** How long a request may go without an event. Keep-alive comments do not count, or they could hold it for ever. */
  idleTimeoutMs: number;
  log: Log;
  /** Added to the message when the server will not let us in. */
  keyAdvice: string | undefined;
}

/** One event of a stream, or else the whole reply. */
export interface Chunk {
  body: JsonObject;
  whole: boolean;
}

const MAX_ERROR_BYTES = 2 ** 16;
const MAX_PART_LENGTH = 2 ** 28;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** How long a body may stay open after its last event, for the sake of reusing the connection. */
const LINGER_MS = 1000;

/** One model on one route of an OpenAI-compatible server. */
export class Endpoint {
  /** Whether the server has ever answered, and whether it has ever taken a request. */
  reached = false;
  accepted = false;
  readonly #address: Address;
  readonly #route: string;
  readonly #idleMs: number;
  readonly #keyAdvice: string | undefined;
  readonly #refused: RefusedParameters;
  #inFlight = 0;
  // The idle time-out takes the place of undici's own, which would end a slow generation at 300 s.
  readonly #agent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  constructor(address: Address, route: string, { idleTimeoutMs, log, keyAdvice }: EndpointOptions) {
    this.#address = address;
    this.#route = route;
    this.#idleMs = Math.min(idleTimeoutMs, LONGEST_TIMER_MS);
    this.#keyAdvice = keyAdvice;
    this.#refused = new RefusedParameters(log);
  }

  /**
   * Makes one attempt, and another only for a parameter that the model refuses. It fails only with an `EndpointFailure`,
   * whose message is safe to show.
   */
  async *post(payload: JsonObject, cancel: AbortSignal): AsyncGenerator<Chunk> {
    const sent = this.#refused.adapt(payload);
    this.#inFlight++;
    try {
      return yield* this.#attempt(sent, cancel);
    } catch (error) {
      const isRefusal = error instanceof EndpointFailure && error.kind === "refused";
      if (!isRefusal || !this.#refused.learn(sent, error.message)) throw error;
    } finally {
      this.#inFlight--;
    }
    yield* this.post(payload, cancel);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async *#attempt(payload: JsonObject, cancel: AbortSignal): AsyncGenerator<Chunk> {
    const abort = new AbortController();
    const giveUp = (): void => abort.abort();
    const silence = (): void =>
      abort.abort(new EndpointFailure("transient", `the server sent nothing for ${this.#idleMs / 1000} s`));
    let timer = setTimeout(silence, this.#idleMs);
    let done = false;
    cancel.addEventListener("abort", giveUp);
    if (cancel.aborted) giveUp();
    try {
      const body = await this.#send(payload, abort.signal);
      for await (const { kind, text } of replyParts(body, MAX_PART_LENGTH)) {
        if (done || (text.trim() === "" && kind === "event")) continue;
        done = text.trim() === "[DONE]";
        if (done) {
          clearTimeout(timer);
          timer = setTimeout(giveUp, LINGER_MS);
          continue;
        }
        const chunk = this.#parse(text, kind === "error");
        if (Array.isArray(chunk.choices)) timer.refresh();
        yield { body: chunk, whole: kind === "whole" };
      }
    } catch (error) {
      if (!done) throw this.#failureOf(abort.signal.reason instanceof EndpointFailure ? abort.signal.reason : error);
    } finally {
      clearTimeout(timer);
      cancel.removeEventListener("abort", giveUp);
    }
  }

  /** Redirects are not followed, so nothing is contacted but the address that the user named. */
  async #send(payload: JsonObject, signal: AbortSignal): Promise<Dispatcher.ResponseData["body"]> {
    const { statusCode, headers, body } = await request(this.#address.url(this.#route), {
      method: "POST",
      headers: { ...this.#address.headers, "content-type": "application/json" },
      body: stringifyJson(payload),
      dispatcher: this.#agent,
      signal,
    });
    this.reached = true;
    if (statusCode < 300) return body;
    const text = await startOf(body);
    const reply = { status: statusCode, body: jsonOrText(text), retryAfterMs: retryAfterMs(headers, text) };
    throw this.#failureOfReply(`${this.#address.shown(this.#route)} answered ${statusCode}`, reply);
  }

  #parse(text: string, isError: boolean): JsonObject {
    const body = jsonOrText(text);
    const error = errorIn(body) ?? (isError ? errorIn({ error: body || "no reason given" }) : undefined);
    if (error !== undefined) {
      throw this.#failureOfReply("the server reported an error", { ...error, retryAfterMs: retryAfterMs({}, text) });
    }
    if (!isObject(body)) throw this.#failure("transient", "the server sent something that is not a JSON object", text);
    if (Array.isArray(body.choices ?? body.data)) this.accepted = true;
    return body;
  }

  #failureOfReply(what: string, reply: ErrorReply): EndpointFailure {
    const { status, body, retryAfterMs } = reply;
    const kind = kindOfReply(reply, this.accepted);
    // Refusals come sooner than answers, so a request that is still under way may yet show that the key works.
    const hopeless = kind === "denied" && !this.accepted && this.#inFlight === 1;
    const failure = this.#failure(hopeless ? "fatal" : kind, what, messageIn(body), retryAfterMs);
    const wantsKey = status === 401 || (status === 403 && !this.accepted);
    if (wantsKey && this.#keyAdvice !== undefined) failure.message += ` (${this.#keyAdvice})`;
    return Object.assign(failure, { status });
  }

  #failureOf(error: unknown): EndpointFailure {
    if (error instanceof EndpointFailure) return error;
    const kind = kindOfNetworkError(error);
    const what = kind === "transient" ? "lost the connection to" : "cannot reach";
    // An address that has never answered is more likely wrong than down.
    const hopeless = kind === "unreachable" && !this.reached;
    return this.#failure(
      hopeless ? "fatal" : kind,
      `${what} ${this.#address.shown(this.#route)}`,
      describeNetworkError(error),
    );
  }

  #failure(kind: FailureKind, what: string, cause: string, retryAfter?: number): EndpointFailure {
    const shown = clip(this.#address.redact(cause).replace(/\s+/g, " ").trim(), 400);
    return new EndpointFailure(kind, shown === "" ? what : `${what}: ${shown}`, retryAfter);
  }
}

/** As much of an error's body as comes. Its status says enough if it breaks off. */
async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_ERROR_BYTES) break;
    }
  } catch {}
  return bytes.toString();
}
