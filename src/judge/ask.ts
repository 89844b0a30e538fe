// How a reward function, wherever it runs, reaches the one client on the main thread.

import { RewardError } from "../model/reward-error.js";
import type { Message } from "../model/rollout.js";
import type { JsonObject } from "../util/json.js";
import { type JudgeOptions, type JudgeSettings, judgeSettings } from "./settings.js";

export interface JudgeRequest {
  settings: JudgeSettings;
  /** Below the base URL. */
  route: string;
  /** Beside the model and `extra_body`. */
  body: JsonObject;
}

/** Errors lose their fields between threads, so failures travel as values. */
export type JudgeReply =
  { text: string } | { overflow: true } | { code: "unavailable" | "invalid" | "bad_result"; message: string };

export const CHAT_ROUTE = "chat/completions";

type JudgeLine = (request: JudgeRequest) => Promise<JudgeReply>;

// From the global registry, because a plug-in may bring its own copy of this module.
const LINE = Symbol.for("rollscore.judge");
const shared = globalThis as { [LINE]?: JudgeLine };

export function connectJudge(line: JudgeLine): void {
  shared[LINE] = line;
}

/**
 * Asks a chat model from inside a reward function, within the limits that all terms share for its endpoint. Gives the
 * reply's text, or `undefined` if the messages do not fit the model. Any other failure, a reply that was cut off among
 * them, throws a `RewardError`.
 *
 * @example
 * export const polite = async (completion) => (await askJudge(`Is this polite? Say yes or no.\n${completion}`)) === "yes";
 */
export async function askJudge(prompt: string | Message[], options: JudgeOptions = {}): Promise<string | undefined> {
  const messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
  return askEndpoint({ settings: judgeSettings(options), route: CHAT_ROUTE, body: { messages, temperature: 0 } });
}

/** On any route but the chat's, the text is the reply's `data` as JSON. */
export async function askEndpoint(request: JudgeRequest): Promise<string | undefined> {
  const line = shared[LINE];
  if (line === undefined)
    throw new RewardError("unavailable", "askJudge works only in a reward function that rollscore runs");
  const reply = await line(request);
  if ("code" in reply) throw new RewardError(reply.code, reply.message);
  return "text" in reply ? reply.text : undefined;
}
