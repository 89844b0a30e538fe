// Keys of a request that some models refuse outright, as OpenAI's reasoning models do.
import type { JsonObject } from "../util/json.js";
import type { Log } from "../util/log.js";

/** Each with the key that takes its place, if any. */
const REPLACEMENTS = new Map([
  ["temperature", undefined],
  ["top_p", undefined],
  ["max_tokens", "max_completion_tokens"],
]);

/** A value that is merely out of range is the user's mistake, and is not worded like these. */
const BEFORE_KEY = "unsupported|unrecognized|unknown (?:parameter|field)|n(?:o|')t support";
const AFTER_KEY = "unsupported|n(?:o|')t support|deprecated|only (?:the default|[\\d.]+ is)";

/** What one endpoint's model has refused, so that it is not sent again. */
export class RefusedParameters {
  readonly #refused = new Set<string>();
  readonly #log: Log;

  constructor(log: Log) {
    this.#log = log;
  }

  adapt(payload: JsonObject): JsonObject {
    const adapted = { ...payload };
    for (const key of this.#refused) {
      const replacement = REPLACEMENTS.get(key);
      if (replacement !== undefined) adapted[replacement] ??= adapted[key];
      delete adapted[key];
    }
    return adapted;
  }

  /** Whether `message` refuses a key that was sent, so that the request is worth adapting and sending again. */
  learn(sent: JsonObject, message: string): boolean {
    const key = [...REPLACEMENTS.keys()].find((name) => sent[name] !== undefined && refuses(message, name));
    if (key === undefined) return false;
    if (!this.#refused.has(key)) {
      const replacement = REPLACEMENTS.get(key);
      const remedy = replacement === undefined ? "the model's default is used" : `${replacement} is sent`;
      this.#log.warn(`${sent.model} refuses ${key}, so ${remedy} instead: ${message}`);
    }
    this.#refused.add(key);
    return true;
  }
}

function refuses(message: string, key: string): boolean {
  return new RegExp(`(?:${BEFORE_KEY})[^.]{0,40}\\b${key}\\b|\\b${key}\\b[^.]{0,24}(?:${AFTER_KEY})`, "i").test(
    message,
  );
}
