// Gets a prompt all of its completions, in however many requests that takes.

import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../endpoint/backoff.js";
import type { Endpoint } from "../endpoint/endpoint.js";
import { EndpointFailure } from "../endpoint/failure.js";
import type { Generated } from "../records/choice.js";
import { messageOf } from "../util/errors.js";
import { inParts } from "../util/lists.js";
import type { Log } from "../util/log.js";
import { Slots } from "../util/slots.js";
import { requestChoices } from "./choices.js";
import { payloadFor, type Sampling } from "./payload.js";
import type { Prompt } from "./prompt.js";
import { TokenLimit } from "./token-limit.js";

export interface SamplerOptions {
  sampling: Sampling;
  /** Requests at once. */
  concurrency: number;
  /** The most completions to ask for in one request. */
  maxChoices: number;
  retries: number;
  maxLineBytes: number;
  log: Log;
}

/** A group in the making. Its rollouts are numbered from 0. */
export interface Order {
  readonly prompt: Prompt;
  /** Set once the server has refused the prompt itself, which is then not sent again. */
  refusal?: EndpointFailure;
  fill(index: number, generated: Generated): void;
  /** These rollouts will get no completion. */
  fail(indexes: number[], failure: EndpointFailure): void;
}

/** What the sampler needs from the run around it. */
interface Controls {
  cancel: AbortSignal;
  /** Resolves when there is room for more completions. */
  room(): Promise<void>;
  halt(cause: unknown): void;
}

const RETRY_LOG_INTERVAL_MS = 5000;

export class Sampler {
  requests = 0;
  retried = 0;
  readonly #endpoint: Endpoint;
  readonly #options: SamplerOptions;
  readonly #controls: Controls;
  readonly #slots: Slots;
  readonly #tokenLimit: TokenLimit;
  #maxChoices: number;
  /** The most completions that one request is known to be allowed. */
  #provenChoices = 1;
  #withUsage = true;
  #retryLoggedAt = Number.NEGATIVE_INFINITY;

  constructor(endpoint: Endpoint, options: SamplerOptions, controls: Controls) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#controls = controls;
    this.#slots = new Slots(options.concurrency);
    this.#tokenLimit = new TokenLimit(options.sampling);
    this.#maxChoices = options.maxChoices;
  }

  /** Resolves once each rollout has a completion or has failed, or the run is cancelled. */
  async sample(order: Order): Promise<void> {
    await this.#fill(order, [...Array(order.prompt.size).keys()], 0);
  }

  /** `probing` is for rollouts that were refused as part of a larger request. */
  async #fill(order: Order, wanted: number[], failures: number, probing = false): Promise<void> {
    const { cancel, room } = this.#controls;
    if (wanted.length === 0 || cancel.aborted) return;
    if (wanted.length > this.#maxChoices) {
      await Promise.all(inParts(wanted, this.#maxChoices).map((lot) => this.#fill(order, lot, failures, probing)));
      return;
    }
    await this.#slots.take();
    await room();
    // Much can be learnt while waiting.
    if (cancel.aborted || order.refusal !== undefined || wanted.length > this.#maxChoices) {
      this.#slots.give();
      return order.refusal ? order.fail(wanted, order.refusal) : this.#fill(order, wanted, failures, probing);
    }

    const withUsage = this.#withUsage;
    const maxTokens = this.#tokenLimit.for(order.prompt);
    const { left, failure } = await this.#request(order, wanted, maxTokens);
    const filled = wanted.length - left.length;
    this.#provenChoices = Math.max(this.#provenChoices, filled);
    if (failure === undefined && (left.length > 0 || probing)) this.#limitChoices(filled);
    const retrying = failure?.mayPass && failures < this.#options.retries && !cancel.aborted;
    // The slot is kept meanwhile, so that a server in trouble gets fewer requests rather than other ones.
    if (retrying) await this.#backOff(failure, failures + 1);
    this.#slots.give();

    if (failure === undefined || cancel.aborted) return this.#fill(order, left, 0);
    if (retrying) return this.#fill(order, left, failures + 1, probing && filled === 0);
    if (this.#tokenLimit.lower(order.prompt, maxTokens, failure)) return this.#fill(order, left, failures, probing);
    const hopeless = this.#endpoint.accepted ? undefined : this.#tokenLimit.hopeless(failure);
    if (hopeless !== undefined) return this.#controls.halt(hopeless);
    if (failure.kind === "refused" && filled === 0) {
      if (withUsage && /stream_options|include_usage/.test(failure.message)) {
        this.#withUsage = false;
        return this.#fill(order, left, failures, probing);
      }
      if (wanted.length > this.#provenChoices) return this.#probe(order, wanted);
    }
    this.#giveUp(order, left, failure);
  }

  #giveUp(order: Order, indexes: number[], failure: EndpointFailure): void {
    if (failure.kind === "fatal" || failure.kind === "unreachable" || failure.kind === "denied") {
      this.#controls.halt(failure);
      return;
    }
    if (!failure.mayPass) order.refusal = failure;
    order.fail(indexes, failure);
  }

  /** No two servers word it alike, so the way to tell whether `n` or the prompt was refused is to ask for fewer. */
  async #probe(order: Order, refused: number[]): Promise<void> {
    const half = Math.floor(refused.length / 2);
    await this.#fill(order, refused.slice(0, half), 0, true);
    await this.#fill(order, refused.slice(half), 0);
  }

  async #request(
    order: Order,
    indexes: number[],
    maxTokens: number | undefined,
  ): Promise<{ left: number[]; failure?: EndpointFailure }> {
    const left = new Set(indexes);
    const payload = payloadFor(
      this.#options.sampling,
      order.prompt,
      indexes[0] as number,
      indexes.length,
      this.#withUsage,
    );
    payload.max_tokens ??= maxTokens;
    const onChoice = (choice: number, generated: Generated): void => {
      left.delete(indexes[choice] as number);
      order.fill(indexes[choice] as number, generated);
    };
    this.requests++;
    try {
      const { cancel } = this.#controls;
      await requestChoices(this.#endpoint, payload, {
        count: indexes.length,
        maxLength: this.#options.maxLineBytes,
        cancel,
        onChoice,
      });
      return { left: [...left] };
    } catch (error) {
      const failure = error instanceof EndpointFailure ? error : new EndpointFailure("fatal", messageOf(error));
      return { left: [...left], failure };
    }
  }

  #limitChoices(count: number): void {
    // A reply that merely ended early must not undo what others have shown.
    const limit = Math.max(count, this.#provenChoices);
    if (limit >= this.#maxChoices) return;
    this.#maxChoices = limit;
    this.#options.log.info(`the server gives fewer completions than asked for; asking for ${limit} in each request`);
  }

  async #backOff(failure: EndpointFailure, failures: number): Promise<void> {
    this.retried++;
    const delay = backoffMs(failures, failure.retryAfterMs);
    if (performance.now() - this.#retryLoggedAt > RETRY_LOG_INTERVAL_MS) {
      this.#retryLoggedAt = performance.now();
      this.#options.log.warn(`${failure.message}; trying again in ${(delay / 1000).toFixed(1)} s`);
    }
    await sleep(delay, undefined, { signal: this.#controls.cancel }).catch(() => {});
  }
}
