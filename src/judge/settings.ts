// Which judge to ask and how hard, from options and the environment.
import * as z from "zod";
import { Address } from "../endpoint/address.js";
import { openAiKeyFor } from "../endpoint/openai-key.js";
import { messageOf } from "../util/errors.js";

export const DEFAULT_CONCURRENCY = 1024;
/** What vLLM's clients send to a server that needs no key. */
export const NO_KEY = "EMPTY";
const DEFAULT_MODEL = "gpt-4o-mini";
const DEFAULT_RETRIES = 4;
const DEFAULT_TIMEOUT_SECONDS = 120;

export const endpointOptions = {
  base_url: z.string().optional().describe("An OpenAI-compatible server. Else JUDGE_BASE_URL, else OPENAI_BASE_URL."),
  model: z.string().min(1).optional().describe(`Else JUDGE_MODEL, else ${DEFAULT_MODEL}.`),
  api_key: z
    .string()
    .optional()
    .describe(`Else JUDGE_API_KEY, else OPENAI_API_KEY for OpenAI or OPENAI_BASE_URL, else ${NO_KEY}.`),
  headers: z
    .record(z.string(), z.string())
    .optional()
    .describe("More headers of the request, such as Azure's api-key. They are treated as secrets."),
  max_concurrent: z
    .int()
    .min(1)
    .max(16_384)
    .optional()
    .describe(`Requests at once. Else JUDGE_MAX_CONCURRENT_REQUESTS, else ${DEFAULT_CONCURRENCY}.`),
  max_per_minute: z.number().positive().optional().describe("Requests a minute, retries included."),
  retries: z
    .int()
    .min(0)
    .max(20)
    .default(DEFAULT_RETRIES)
    .describe("Further tries after a 429, a 5xx, a dropped connection or a time-out."),
  timeout: z.number().positive().default(DEFAULT_TIMEOUT_SECONDS).describe("Seconds for one try."),
  extra_body: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("More keys of the request. A null removes one, such as temperature."),
};

export type JudgeOptions = z.input<z.ZodObject<typeof endpointOptions>>;
export type JudgeSettings = z.output<z.ZodObject<typeof endpointOptions>> &
  Record<"base_url" | "model" | "api_key", string>;

/** Throws if there is no usable address. There is no default one, so nothing is contacted unless the user names it. */
export function judgeSettings(options: JudgeOptions, defaultModel = DEFAULT_MODEL): JudgeSettings {
  const { JUDGE_BASE_URL, OPENAI_BASE_URL, JUDGE_MODEL, JUDGE_API_KEY } = process.env;
  const base_url = options.base_url || JUDGE_BASE_URL || OPENAI_BASE_URL;
  if (!base_url)
    throw new Error("the judge has no address: set its base_url option, JUDGE_BASE_URL or OPENAI_BASE_URL");
  return {
    base_url,
    model: options.model || JUDGE_MODEL || defaultModel,
    api_key: options.api_key || JUDGE_API_KEY || openAiKeyFor(base_url) || NO_KEY,
    headers: options.headers,
    max_concurrent: options.max_concurrent ?? limitInEnvironment(),
    max_per_minute: options.max_per_minute,
    retries: options.retries ?? DEFAULT_RETRIES,
    timeout: options.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    extra_body: options.extra_body ?? {},
  };
}

/** For an option schema's `superRefine`, so that start-up fails where every call would. */
export function checkJudge(find: () => JudgeSettings | undefined, context: z.RefinementCtx): void {
  try {
    const settings = find();
    if (settings !== undefined) addressOf(settings);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
}

/** Azure refuses a placeholder for a key beside its own header. */
export function addressOf({ base_url, api_key, headers }: JudgeSettings): Address {
  return new Address(base_url, headers !== undefined && api_key === NO_KEY ? undefined : api_key, headers);
}

function limitInEnvironment(): number | undefined {
  const text = process.env.JUDGE_MAX_CONCURRENT_REQUESTS;
  if (!text) return undefined;
  if (/^[1-9]\d{0,4}$/.test(text.trim())) return Number(text);
  throw new Error("JUDGE_MAX_CONCURRENT_REQUESTS must be a whole number, at least 1");
}
