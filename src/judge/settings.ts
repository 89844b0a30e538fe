// Which judge to ask and how hard, from options and the environment.
import * as z from "zod";
import { messageOf } from "../core/errors.js";
import { Address } from "../endpoint/address.js";

export const DEFAULT_CONCURRENCY = 1024;

export const endpointOptions = () => ({
  base_url: z.string().optional().describe("An OpenAI-compatible server. Else JUDGE_BASE_URL, else OPENAI_BASE_URL."),
  model: z.string().min(1).optional().describe("Else JUDGE_MODEL, else gpt-4o-mini."),
  api_key: z.string().optional().describe("Else JUDGE_API_KEY, else OPENAI_API_KEY, else EMPTY."),
  max_concurrent: z
    .int()
    .min(1)
    .max(16_384)
    .optional()
    .describe("Requests at once. Else JUDGE_MAX_CONCURRENT_REQUESTS, else 1024."),
  max_per_minute: z.number().positive().optional().describe("Requests a minute, retries included."),
  retries: z
    .int()
    .min(0)
    .max(20)
    .default(4)
    .describe("Further tries after a 429, a 5xx, a dropped connection or a time-out."),
  timeout: z.number().positive().default(120).describe("Seconds for one try."),
  extra_body: z
    .record(z.string(), z.unknown())
    .default({})
    .describe("More keys of the request. A null removes one, such as temperature."),
});

export type JudgeOptions = z.input<z.ZodObject<ReturnType<typeof endpointOptions>>>;
export type JudgeSettings = z.output<z.ZodObject<ReturnType<typeof endpointOptions>>> &
  Record<"base_url" | "model" | "api_key", string>;

/** Throws if there is no usable address. There is no default one, so nothing is contacted unless the user names it. */
export function judgeSettings(options: JudgeOptions, defaultModel = "gpt-4o-mini"): JudgeSettings {
  const { JUDGE_BASE_URL, OPENAI_BASE_URL, JUDGE_MODEL, JUDGE_API_KEY, OPENAI_API_KEY } = process.env;
  const base_url = options.base_url || JUDGE_BASE_URL || OPENAI_BASE_URL;
  if (!base_url)
    throw new Error("the judge has no address: set its base_url option, JUDGE_BASE_URL or OPENAI_BASE_URL");
  const { max_per_minute, retries = 4, timeout = 120, extra_body = {} } = options;
  return {
    ...{ base_url, max_per_minute, retries, timeout, extra_body },
    model: options.model || JUDGE_MODEL || defaultModel,
    api_key: options.api_key || JUDGE_API_KEY || OPENAI_API_KEY || "EMPTY",
    max_concurrent: options.max_concurrent ?? limitInEnvironment(),
  };
}

/** For an option schema's `superRefine`, so that start-up fails where every call would. */
export function checkJudge(find: () => JudgeSettings | undefined, context: z.RefinementCtx): void {
  try {
    const settings = find();
    if (settings !== undefined) new Address(settings.base_url, settings.api_key);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
}

function limitInEnvironment(): number | undefined {
  const text = process.env.JUDGE_MAX_CONCURRENT_REQUESTS;
  if (!text) return undefined;
  if (/^[1-9]\d{0,4}$/.test(text.trim())) return Number(text);
  throw new Error("JUDGE_MAX_CONCURRENT_REQUESTS must be a whole number, at least 1");
}
