// The one client through which every judge's requests go. It runs on the main thread.

import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Address } from "../endpoint/address.js";
import { backoffMs } from "../endpoint/backoff.js";
import { Endpoint } from "../endpoint/endpoint.js";
import { EndpointFailure } from "../endpoint/failure.js";
import { withheldKeyAdvice } from "../endpoint/openai-key.js";
import { finishReasonOf } from "../endpoint/reply.js";
import type { JudgeEvent } from "../model/judging.js";
import { contentText } from "../model/messages.js";
import { messageOf } from "../util/errors.js";
import { hashValue } from "../util/hash.js";
import { type JsonObject, stringifyJson, valueAt } from "../util/json.js";
import { type Log, occasionally } from "../util/log.js";
import { CHAT_ROUTE, type JudgeReply, type JudgeRequest } from "./ask.js";
import { Limiter } from "./limiter.js";
import { addressOf, type JudgeSettings, NO_KEY } from "./settings.js";

interface ClientOptions {
  log: Log;
  onEvent(event: JudgeEvent): void;
  /** No request can work, so the run must stop. */
  onFatal(error: Error): void;
}

interface Server {
  limiter: Limiter;
  answered: number;
}

const REMEMBERED_CHARS = 2 ** 24;
/** While a server answers others, its refusals are only load. So many of them are not counted as retries. */
const MAX_THROTTLES = 30;
/** The finish reasons of a reply that is not whole. */
const CUT_OFF = ["length", "content_filter", "abort", "error"];
const KEY_SETTINGS = "JUDGE_API_KEY or the api_key option, which pointwise calls judge_api_key";

export class JudgeClient {
  readonly #options: ClientOptions;
  readonly #servers = new Map<string, Server>();
  readonly #endpoints = new Map<string, Endpoint>();
  readonly #inFlight = new Map<string, Promise<JudgeReply>>();
  readonly #replies = new LRUCache<string, string>({
    maxSize: REMEMBERED_CHARS,
    sizeCalculation: ({ length }) => length + 200,
  });
  readonly #isDue = occasionally(3);
  #stopped = false;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  /** Puts a term's limits in force before any request is made. */
  expect(settings: JudgeSettings): Server {
    let server = this.#servers.get(settings.base_url);
    if (server === undefined) {
      // One address can be spelt in several ways.
      const name = new Address(settings.base_url, undefined).shown(CHAT_ROUTE);
      server = this.#servers.get(name) ?? { limiter: new Limiter(), answered: 0 };
      this.#servers.set(name, server).set(settings.base_url, server);
    }
    server.limiter.tighten(settings);
    return server;
  }

  /** Identical requests share one call, whether it is still in flight or was answered lately. */
  async ask({ settings, route, body }: JudgeRequest, term: string): Promise<JudgeReply> {
    const given = Object.entries({ model: settings.model, ...body, ...settings.extra_body });
    const payload = Object.fromEntries(given.filter(([, value]) => value !== null)) as JsonObject;
    const key = hashValue([settings.base_url, route, payload]);
    const text = this.#replies.get(key);
    const known = text === undefined ? this.#inFlight.get(key) : { text };
    if (known !== undefined) {
      this.#options.onEvent({ term, outcome: "shared" });
      return known;
    }
    const server = this.expect(settings);
    // A request keeps its place while it waits to be tried again, so a struggling server gets fewer.
    const pending = server.limiter.slots.within(() =>
      this.#withRetries(server, { settings, route, body: payload }, term),
    );
    this.#inFlight.set(key, pending);
    const reply = await pending.finally(() => this.#inFlight.delete(key));
    if ("text" in reply) this.#replies.set(key, reply.text);
    return reply;
  }

  async close(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#endpoints.values()].map((endpoint) => endpoint.close()));
  }

  async #withRetries(server: Server, request: JudgeRequest, term: string): Promise<JudgeReply> {
    const { log, onEvent, onFatal } = this.#options;
    for (let failures = 0, throttles = 0, answered = server.answered; ; ) {
      await server.limiter.pace();
      // Its run is over, and must not go on to write this rollout out as merely unscored.
      if (this.#stopped) return new Promise(() => {});
      const result = await this.#try(server, request, term);
      if (!(result instanceof EndpointFailure)) return result;
      if (this.#stopped) continue;

      const { kind, message, status, retryAfterMs } = result;
      const answersOthers = server.answered > answered;
      if (status === 429 && answersOthers && throttles < MAX_THROTTLES) throttles++;
      else failures++;
      answered = server.answered;
      const mayRetry = result.mayPass && failures <= request.settings.retries;
      onEvent({ term, outcome: mayRetry ? "retried" : kind === "too_long" ? "overflow" : "failed" });
      if (kind === "too_long") return { overflow: true };
      if (kind === "fatal" || (kind === "denied" && !mayRetry && !answersOthers)) {
        this.#stopped = true;
        onFatal(new Error(`${term} cannot use its endpoint: ${message}`));
        continue;
      }
      if (!mayRetry) return { code: kind === "refused" ? "invalid" : "unavailable", message };
      if (status !== 429 && this.#isDue()) log.warn(`${term} will try its judge again: ${message}`);
      await sleep(backoffMs(Math.max(failures, Math.min(throttles, 4)), retryAfterMs), undefined, { ref: false });
    }
  }

  async #try(
    server: Server,
    { settings, route, body: payload }: JudgeRequest,
    term: string,
  ): Promise<JudgeReply | EndpointFailure> {
    const started = performance.now();
    try {
      let reply: JsonObject | undefined;
      for await (const { body, whole } of this.#endpoint(settings, route).post(payload, new AbortController().signal)) {
        if (whole) reply = body;
      }
      const choice = valueAt(reply, ["choices", "0"]);
      const isChat = route === CHAT_ROUTE;
      if ((isChat ? valueAt(choice, ["message"]) : reply?.data) === undefined) {
        return new EndpointFailure("transient", `the judge's reply has no ${isChat ? "message" : "data"}`);
      }
      server.answered++;
      const tokens = (name: string): number => Math.max(0, Number(valueAt(reply, ["usage", name])) || 0);
      const usage = {
        seconds: (performance.now() - started) / 1000,
        prompt: tokens("prompt_tokens"),
        completion: tokens("completion_tokens"),
      };
      this.#options.onEvent({ term, outcome: "answered", usage });
      if (!isChat) return { text: stringifyJson(reply?.data) };
      const ending = finishReasonOf(choice) ?? "stop";
      if (CUT_OFF.includes(ending)) return { code: "bad_result", message: `the judge's reply was cut off (${ending})` };
      return { text: contentText(valueAt(choice, ["message", "content"])) };
    } catch (error) {
      return error instanceof EndpointFailure ? error : new EndpointFailure("fatal", messageOf(error));
    }
  }

  #endpoint(settings: JudgeSettings, route: string): Endpoint {
    const { base_url, model, api_key, headers, timeout } = settings;
    const name = JSON.stringify([base_url, route, model, api_key, headers, timeout]);
    let endpoint = this.#endpoints.get(name);
    if (endpoint === undefined) {
      endpoint = new Endpoint(addressOf(settings), route, {
        idleTimeoutMs: settings.timeout * 1000,
        log: this.#options.log,
        keyAdvice: settings.api_key === NO_KEY ? withheldKeyAdvice(settings.base_url, KEY_SETTINGS) : undefined,
      });
      // A judge that is not up yet is tried again like one that went down.
      endpoint.reached = true;
      this.#endpoints.set(name, endpoint);
    }
    return endpoint;
  }
}
