// What an OpenAI-compatible server's failures mean for the one who asked.
import { codeOf, messageOf } from "../core/errors.js";
import { isObject, type Json, stringifyJson } from "../core/json.js";

/**
 * - `transient`: the same request may work later.
 * - `unreachable`: transient too, but no connection was made, so every request fares the same.
 * - `too_long`: this prompt does not fit the model.
 * - `refused`: something else in this request is not acceptable.
 * - `fatal`: no request will work.
 */
export type FailureKind = "transient" | "unreachable" | "too_long" | "refused" | "fatal";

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
    return this.kind === "transient" || this.kind === "unreachable";
  }
}

const TOO_LONG = /context[ _](length|size|window)|maximum (model |context )?length|max_model_len|too long/i;
const UNKNOWN_MODEL =
  /model_not_found|(unknown|invalid|no such) model|\bmodel\b.{0,200}(not found|does not exist)|is pinned to/i;
const NO_QUOTA = /exceeded your current quota/i;
/** Older llama.cpp says this with status 500. */
const ONE_CHOICE_ONLY = /only one completion choice/i;
const NO_CONNECTION = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_TLS = /CERT|^ERR_(SSL|TLS)_|UNABLE_TO_VERIFY/;

/** `modelKnown` once the server has taken a request: a message that quotes a prompt is then not misread. */
export function kindOfStatus(status: number, message: string, modelKnown = false): FailureKind {
  if (status === 429) return NO_QUOTA.test(message) ? "fatal" : "transient";
  if (status >= 500 && status !== 501) {
    if (ONE_CHOICE_ONLY.test(message)) return "refused";
    return TOO_LONG.test(message) && /context/i.test(message) ? "too_long" : "transient";
  }
  if (status === 408 || status === 409 || status === 425) return "transient";
  if (status === 413) return "too_long";
  if (status !== 400 && status !== 422) return "fatal";
  if (TOO_LONG.test(message)) return "too_long";
  return !modelKnown && UNKNOWN_MODEL.test(message) ? "fatal" : "refused";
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
export function errorIn(body: Json): { status: number; message: string } | undefined {
  if (!isObject(body) || !(body.error || body.object === "error")) return undefined;
  const status = Number((isObject(body.error) ? body.error : body).code);
  return { status: status >= 400 && status < 600 ? status : 500, message: messageIn(body) };
}

/** Servers put it in `error.message`, `error`, `message` or `detail`. */
export function messageIn(body: Json): string {
  const inner = isObject(body) ? (body.error ?? body.message ?? body.detail) : undefined;
  if (inner !== undefined) return messageIn(inner);
  return typeof body === "string" ? body : stringifyJson(body);
}
