import { expect, test } from "vitest";
import { Address } from "../../src/endpoint/address.js";
import { backoffMs, retryAfterMs } from "../../src/endpoint/backoff.js";
import { errorIn, kindOfReply, messageIn } from "../../src/endpoint/failure.js";
import { openAiKeyFor } from "../../src/endpoint/openai-key.js";
import { tokensStated } from "../../src/endpoint/overflow.js";
import { RefusedParameters } from "../../src/endpoint/parameters.js";

const QUOTA = "You exceeded your current quota";

test.each([
  [429, "rate limit", "transient"],
  [429, "Too many tokens, please wait", "transient"],
  [429, QUOTA, "denied"],
  [429, `${QUOTA} of requests per minute`, "transient"],
  [429, `${QUOTA}. limit: 0, model: m. Please retry in 11.6s.`, "fatal"],
  [400, "max_tokens must be at least 1, got -5.", "too_long"],
  [403, "Forbidden", "denied"],
  [500, "context deadline exceeded", "transient"],
  [504, "the upstream took too long", "transient"],
  [500, "litellm.ContextWindowExceededError", "too_long"],
  [503, "Loading model", "transient"],
  [400, "the request exceeds the available context size", "too_long"],
  [400, "model 'x' not found", "fatal"],
  [400, "roles must alternate", "refused"],
  [307, "", "fatal"],
])("%i %s is %s", (status, message, kind) => {
  expect(kindOfReply({ status, body: { error: { message } } })).toBe(kind);
});

test.each(
  [
    { error: { message: "No.", code: "context_length_exceeded" } },
    { error: { message: "No.", code: 400, type: "exceed_context_size_error" } },
    { error: { message: "No.", code: "string_above_max_length" } },
    { error: { message: "Provider returned error", metadata: { raw: "prompt is too long: 9 tokens > 8 maximum" } } },
    [{ error: { message: "The input token count (9) exceeds the maximum number of tokens allowed (8)." } }],
    { error: "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8." },
    { error: "This model's maximum prompt length is 8 but the request contains 9 tokens." },
    { object: "error", message: "Input length (9 tokens) exceeds the maximum allowed length (8 tokens)." },
    { message: "too many tokens: the total in the prompt cannot exceed 8" },
    { detail: "Your request exceeded model token limit: 8" },
    "Input tokens exceed the configured limit of 8 tokens.",
  ].map((body) => [body]),
)("%j is an overflow", (body) => {
  expect(kindOfReply({ status: 400, body })).toBe("too_long");
});

test("an error's code counts in a successful reply too, and Gemini's list is unwrapped", () => {
  expect(kindOfReply(errorIn({ error: { message: "No.", code: "context_length_exceeded" } }))).toBe("too_long");
  expect(messageIn([{ error: { code: 429, message: "No." } }])).toBe("No.");
});

test("a quota is told by its code, its name and its wait", () => {
  const kind = (error, retryAfterMs) =>
    kindOfReply({ status: 429, body: [{ error: { message: QUOTA, ...error } }], retryAfterMs }, true);
  const named = (quotaId) => ({ details: [{ violations: [{ quotaId }] }] });
  expect([kind({}, 1000), kind(named("RequestsPerMinutePerProject"))]).toEqual(["transient", "transient"]);
  const lasting = [kind({ code: "insufficient_quota" }), kind(named("RequestsPerDayPerProject"), 1000), kind({}, 1e7)];
  expect(lasting).toEqual(["fatal", "fatal", "fatal"]);
});

test.each([
  ["max_tokens=9000 cannot be greater than max_model_len=max_total_tokens=4096.", undefined],
  ["maximum context length is 4096 tokens. However, you requested 9012 tokens (12 in the messages, 9000 in", 12],
  [
    "maximum context length is 4096 tokens. You requested 4090 and your prompt contains at least 17 input tokens",
    undefined,
  ],
  ["maximum context length of 4096 tokens. You requested a total of 9012 tokens: 12 tokens from the input", 12],
  ["max_completion_tokens is too large: 9000.This model supports at most 4096 completion tokens.", undefined],
  ["`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 12 `inputs` tokens", 12],
  ["Invalid max_tokens value, the valid range of max_tokens is [1, 4096]", undefined],
  ["max_tokens: 9000 > 4096, which is the maximum allowed", undefined],
])("the context is read from: %s", (message, prompt) => {
  expect(tokensStated(message)).toEqual({ context: 4096, prompt });
});

test.each([
  ["Unsupported value: 'temperature' does not support 0 with this model.", { max_tokens: 9 }],
  ["`temperature` is deprecated for this model.", { max_tokens: 9 }],
  ["invalid temperature: only 1 is allowed for this model", { max_tokens: 9 }],
  ["'max_tokens' is not supported with this model.", { temperature: 0, max_completion_tokens: 9 }],
  ["temperature must be in [0, 2]", { temperature: 0, max_tokens: 9 }],
  ["max_tokens is too large: 9. This model supports at most 8", { temperature: 0, max_tokens: 9 }],
])("after %s, a request has %j", (message, adapted) => {
  const [refused, sent] = [new RefusedParameters({ warn() {} }), { temperature: 0, max_tokens: 9 }];
  refused.learn(sent, message);
  expect(refused.adapt(sent)).toEqual(adapted);
});

test.each([
  ["https://api.openai.com/v1", undefined, true],
  ["https://API.openai.com:443", "http://127.0.0.1:1", true],
  ["https://eu.api.openai.com/v1", undefined, true],
  ["http://api.openai.com/v1", undefined, false],
  ["https://api.openai.com:8443/v1", undefined, false],
  ["https://api.openai.com.example/v1", undefined, false],
  ["https://api.openai.com@other.example/api.openai.com", undefined, false],
  ["http://127.0.0.1:1/judge/v1", "http://127.0.0.1:1/v1", true],
  ["http://127.0.0.1:2/v1", "http://127.0.0.1:1/v1", false],
  ["http://proxy.example/v1", "https://proxy.example/v1", false],
  ["nonsense", "nonsense", false],
])("OPENAI_API_KEY for %s, with OPENAI_BASE_URL %s: %s", (url, OPENAI_BASE_URL, isSent) => {
  expect(openAiKeyFor(url, { OPENAI_API_KEY: "key", OPENAI_BASE_URL })).toBe(isSent ? "key" : undefined);
});

test("the wait doubles up to a bound, and is at least what the server asks for", () => {
  expect([1, 2, 3, 50].map((failures) => backoffMs(failures, 0, () => 1))).toEqual([500, 1000, 2000, 30_000]);
  expect([0, 7000, 1e9].map((asked) => backoffMs(1, asked, () => 0))).toEqual([250, 7000, 300_000]);
  const headers = ["2", new Date(5000).toUTCString(), "soon", undefined];
  expect(headers.map((header) => retryAfterMs({ "retry-after": header }, "", 1000))).toEqual([
    2000,
    4000,
    undefined,
    undefined,
  ]);
  expect(retryAfterMs({ "retry-after-ms": "1500", "retry-after": "2" }, "")).toBe(1500);
  const bodies = ["Please retry in 1.5s.", "Please retry in 20ms.", '{"retryDelay": "7s"}'];
  expect(bodies.map((body) => retryAfterMs({}, body))).toEqual([1500, 20, 7000]);
});

test("credentials in a URL are sent, and never shown", () => {
  const address = new Address("http://me:p%40ss@127.0.0.1:1/?key=token", "unused");
  expect(address.headers).toEqual({ authorization: `Basic ${btoa("me:p@ss")}` });
  expect(address.shown("completions")).toBe("http://127.0.0.1:1/v1/completions");
  expect(address.redact("p@ss, p%40ss, token")).toBe("***, ***, ***");
});
