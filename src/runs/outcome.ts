// What becomes of an upload's records, and how their sender is told.
import type { SpanRecords } from "../model/assignment.js";
import type { Rejection } from "../model/rejection.js";
import type { SeenKeys } from "./idempotency-keys.js";
import { A_REQUEST, lineOf, type RequestRecords, textOf } from "./request-records.js";

export const OTHER_CONTENT = {
  code: "other_content",
  reason: "this id is already in this group with other content; if the prompt was sampled again, send its step",
} as const;

/** What became of one request's rollouts. */
export class Upload {
  accepted = 0;
  duplicates = 0;
  readonly rejected: Pick<Rejection, "line" | "reason" | "code">[] = [];

  reject({ line, reason, code }: Rejection): void {
    this.rejected.push({ line, reason, code });
  }
}

export function rejectionOf(
  records: RequestRecords,
  index: number,
  why: Pick<Rejection, "code" | "reason">,
): Rejection {
  return { file: A_REQUEST, line: lineOf(records, index), ...why, text: textOf(records, index) };
}

/** Tells new records from retries, by a run's idempotency keys and by those of the records that were taken just before. */
export class Retries {
  readonly #known: SeenKeys;
  readonly #records: SpanRecords;
  readonly #taken = new Map<string, number>();

  constructor(known: SeenKeys, records: SpanRecords) {
    this.#known = known;
    this.#records = records;
  }

  verdictOn(span: number): "new" | "retry" | "conflict" {
    const idempotencyKey = this.#records.idempotencyKeys[span] as string;
    const fingerprint = this.#taken.get(idempotencyKey) ?? this.#known.get(idempotencyKey);
    if (fingerprint === undefined) return "new";
    return fingerprint === this.#records.fingerprints[span] ? "retry" : "conflict";
  }

  take(span: number): void {
    const idempotencyKey = this.#records.idempotencyKeys[span] as string;
    if (idempotencyKey !== "") this.#taken.set(idempotencyKey, this.#records.fingerprints[span] as number);
  }

  /** Makes what was taken known to the run, once the request can no longer be refused. Gives their keys. */
  commit(): string[] {
    for (const [idempotencyKey, fingerprint] of this.#taken) this.#known.add(idempotencyKey, fingerprint);
    return [...this.#taken.keys()];
  }
}
