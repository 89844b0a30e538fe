import type { JsonObject } from "../util/json.js";
import { withoutAbsent } from "../util/json.js";
import type { Prompt } from "./prompt.js";

export const ROUTES = { chat: "chat/completions", completions: "completions" } as const;

/** What is asked of the model. */
export interface Sampling {
  model: string;
  endpoint: keyof typeof ROUTES;
  system: string | undefined;
  seed: number | undefined;
  /** The other keys of the request's body. */
  parameters: JsonObject;
}

/** Some servers keep a seed in 32 bits, and take a negative one to mean none. */
const SEEDS = 2 ** 31;

/** The request for `count` completions, the first of which has `index` in its group. */
export function payloadFor(
  sampling: Sampling,
  prompt: Prompt,
  index: number,
  count: number,
  withUsage: boolean,
): JsonObject {
  const { model, endpoint, seed, parameters } = sampling;
  return {
    model,
    ...(endpoint === "chat"
      ? { messages: messagesFor(prompt, sampling), ...toolsFor(prompt) }
      : { prompt: prompt.prompt }),
    n: count > 1 ? count : undefined,
    seed: seed === undefined ? undefined : (seed + prompt.position * prompt.size + index) % SEEDS,
    stream: true,
    stream_options: withUsage && parameters.stream !== false ? { include_usage: true } : undefined,
    ...parameters,
  };
}

function toolsFor({ tools, fields: { tool_choice, parallel_tool_calls } }: Prompt): JsonObject | undefined {
  return tools && withoutAbsent({ tools, tool_choice, parallel_tool_calls });
}

function messagesFor({ prompt }: Prompt, { system }: Sampling): JsonObject[] {
  const messages = typeof prompt === "string" ? [{ content: prompt }] : prompt;
  const turns = messages.map((message) => ({ role: "user", ...message }));
  const hasOwn = turns.some(({ role }) => role === "system" || role === "developer");
  return system === undefined || hasOwn ? turns : [{ role: "system", content: system }, ...turns];
}
