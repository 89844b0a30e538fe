// What an OpenAI-compatible server's failures mean for the one who asked.
import { codeOf, messageOf } from "../util/errors.js";
import { isObject, type Json, stringifyJson, valueAt } from "../util/json.js";
import { LONGEST_RETRY_AFTER_MS } from "./backoff.js";
import { saysOverflow } from "./overflow.js";

/**
 * - `transient`: the same request may work later.
 * - `unreachable`: transient too, but no connection was made, so every request fares the same.
 * - `denied`: a refusal of the key or its quota that may pass. If it lasts, no request will work.
 * - `too_long`: this prompt does not fit the model.
 * - `refused`: something else in this request is not acceptable.
 * - `fatal`: no request will work.
 */
export type FailureKind = "transient" | "unreachable" | "denied" | "too_long" | "refused" | "fatal";

export class EndpointFailure extends Error {
  override name = "EndpointFailure";
  readonly kind: FailureKind;
  readonly retryAfterMs: number | undefined;
  /** Of the reply, if there was one. */
  status: number | undefined;

  constructor(kind: FailureKind, message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }

  /** Whether trying again could help. */
  get mayPass(): boolean {
    return this.kind === "transient" || this.kind === "unreachable" || this.kind === "denied";
  }
}

/** A server's report of an error, by its status or in the body of a successful reply. */
export interface ErrorReply {
  status: number;
  body: Json;
  retryAfterMs?: number | undefined;
}

const UNKNOWN_MODEL =
  /model_not_found|(unknown|invalid|no such) model|\bmodel\b.{0,200}(not found|does not exist)|is pinned to/i;
/** OpenAI says this when the credit is spent, and Gemini when a minute's allowance is. */
const OVER_QUOTA = /exceeded your current quota/i;
const NO_CREDIT = /\b(insufficient_quota|billing_hard_limit_reached|billing_not_active)\b/;
const LASTING_QUOTA = /per[ _]?day|limit: 0\b/i;
const PASSING_QUOTA = /per[ _]?(minute|second)/i;
const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_TLS = /CERT|^ERR_(SSL|TLS)_|UNABLE_TO_VERIFY/;

/** `accepted` once the server has taken a request, which shows that the key and the model are right. */
export function kindOfReply(reply: ErrorReply, accepted = false): FailureKind {
  const { status, body } = reply;
  const [message, codes] = [messageIn(body), codesIn(body)];
  if (NO_CREDIT.test(codes)) return "fatal";
  if ((status === 429 || status === 403) && OVER_QUOTA.test(message)) return kindOfQuota(reply);
  if (status === 403) return accepted ? "transient" : "denied";
  if (status === 408 || status === 409 || status === 425 || status === 429) return "transient";
  if (status >= 500 && status !== 501) return saysOverflow(`${codes} ${message}`, false) ? "too_long" : "transient";
  if (status === 413) return "too_long";
  if (status !== 400 && status !== 422) return "fatal";
  if (saysOverflow(`${codes} ${message}`, true)) return "too_long";
  // Later, such words could only be quoted from a prompt.
  return !accepted && UNKNOWN_MODEL.test(`${codes} ${message}`) ? "fatal" : "refused";
}

/** Gemini names the quota in the error's details, and asks for a short wait even when it is the day's. */
function kindOfQuota({ body, retryAfterMs }: ErrorReply): FailureKind {
  const text = stringifyJson(body);
  if (LASTING_QUOTA.test(text) || (retryAfterMs ?? 0) > LONGEST_RETRY_AFTER_MS) return "fatal";
  return PASSING_QUOTA.test(text) || retryAfterMs !== undefined ? "transient" : "denied";
}

export function kindOfNetworkError(error: unknown): FailureKind {
  const code = codeOf(error) ?? "";
  if (BAD_TLS.test(code)) return "fatal";
  return NO_CONNECTION.test(code) ? "unreachable" : "transient";
}

/** A name with several addresses fails with a code and no message. */
export function describeNetworkError(error: unknown): string {
  return messageOf(error) || (codeOf(error) ?? "the connection failed");
}

/** The error that a successful reply carries in place of a result, with the status that it stands for. */
export function errorIn(body: Json): ErrorReply | undefined {
  if (!isObject(body) || !(body.error || body.object === "error")) return undefined;
  const status = Number(valueAt(innermost(body), ["code"]));
  return { status: status >= 400 && status < 600 ? status : 500, body };
}

/** Servers put it in `error.message`, `error`, `message` or `detail`. OpenRouter adds what its provider said. */
export function messageIn(body: Json): string {
  const error = innermost(body);
  const message = isObject(error) ? (error.error ?? error.message ?? error.detail ?? error) : error;
  return [message, valueAt(error, ["metadata", "raw"])]
    .flatMap((part) => (part === undefined ? [] : typeof part === "string" ? part : stringifyJson(part)))
    .join(": ");
}

function codesIn(body: Json): string {
  return ["code", "type"].map((key) => valueAt(innermost(body), [key])).join(" ");
}

/** The error without its wrappers. Gemini's outermost is a list. */
function innermost(body: Json): Json {
  const inner = isObject(body) ? (body.error ?? body.message ?? body.detail) : valueAt(body, ["0", "error"]);
  return isObject(inner) ? innermost(inner) : body;
}
