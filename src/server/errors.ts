import { RecordError } from "../util/errors.js";

/** A refusal. `details` join `error` in the JSON reply. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly details: { field?: string | undefined };

  constructor(status: number, message: string, details: { field?: string | undefined } = {}) {
    // Refusals come in floods, and taking a stack costs more than all the rest of one.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.status = status;
    this.details = details;
  }
}

export function badField(field: string, message: string): HttpError {
  return new HttpError(400, `${field}: ${message}`, { field });
}

export function shuttingDown(): HttpError {
  return new HttpError(503, "the server is shutting down");
}

/** Gives a status to what reading a body throws. */
export function unreadable(error: unknown): never {
  if (error instanceof RangeError) throw new HttpError(413, error.message);
  if (error instanceof RecordError) throw new HttpError(400, error.message);
  if (error instanceof SyntaxError) throw new HttpError(400, `not valid JSON: ${error.message}`);
  throw error;
}
