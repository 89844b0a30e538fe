/** Bad usage or configuration, found before any input is read. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

/** The reasons for a rejection that a program acts on. */
export const REJECTION_CODES = [
  // Too large or too deep, rather than malformed.
  "past_limit",
  // No worker lived to read it, which may be no fault of its own.
  "unread",
  "no_completion",
  "other_content",
  "no_room",
] as const;
export type RejectionCode = (typeof REJECTION_CODES)[number];

/** A record that cannot be read as a rollout. It costs only itself. */
export class RecordError extends Error {
  override name = "RecordError";
  readonly details: { code?: RejectionCode; field?: string | undefined };

  constructor(message: string, details: RecordError["details"] = {}) {
    super(message);
    this.details = details;
  }
}

export function fieldError(field: string | undefined, fault: string): RecordError {
  return new RecordError(`"${field}" ${fault}`, { field });
}

export function messageOf(error: unknown): string {
  try {
    return error instanceof Error ? String(error.message) : String(error);
  } catch {
    return "a value that cannot be shown";
  }
}

/** Why a record was rejected. */
export function reasonOf(error: unknown): string {
  return error instanceof SyntaxError ? `not valid JSON: ${error.message}` : messageOf(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length)}…`;
}

export function unlessFails<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
