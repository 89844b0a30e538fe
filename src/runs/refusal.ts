/** `busy` passes by itself, and `no_room` once open groups close. */
export type RefusalCode = "busy" | "no_room" | "too_large" | "unavailable" | "bad_cursor" | "other_store";

/** Why a run cannot do what it was asked. `field` is where the request has what is at fault. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly code: RefusalCode;
  readonly field: string | undefined;

  constructor(code: RefusalCode, message: string, field?: string) {
    super(field === undefined ? message : `${field}: ${message}`);
    this.code = code;
    this.field = field;
  }
}

export function shuttingDown(): Refusal {
  return new Refusal("unavailable", "the server is shutting down");
}
