import type { RefusalCode } from "../runs/refusal.js";
import { Refusal } from "../runs/refusal.js";
import { RecordError } from "../util/errors.js";

const STATUSES: Record<RefusalCode, number> = {
  bad_cursor: 400,
  other_store: 409,
  too_large: 413,
  busy: 429,
  no_room: 429,
  unavailable: 503,
};

interface Details {
  field?: string | undefined;
  code?: RefusalCode | "whole_groups";
}

/** `details` join `error` in the JSON reply. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly details: Details;

  constructor(status: number, message: string, details: Details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export function badField(field: string, message: string): HttpError {
  return new HttpError(400, `${field}: ${message}`, { field });
}

/** A run's refusal gets its status. Anything else stays as it is. */
export function withStatus(error: unknown): unknown {
  if (!(error instanceof Refusal)) return error;
  const { code, message, field } = error;
  return new HttpError(STATUSES[code], message, code === "no_room" ? { code } : { field });
}

/** Gives a status to what reading a body throws. */
export function unreadable(error: unknown): never {
  if (error instanceof RangeError) throw new HttpError(413, error.message);
  if (error instanceof RecordError) throw new HttpError(400, error.message);
  if (error instanceof SyntaxError) throw new HttpError(400, `not valid JSON: ${error.message}`);
  throw error;
}
