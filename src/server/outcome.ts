// What becomes of an upload's records, and how their sender is told.
import type { SpanRecords } from "../core/batch.js";
import type { Rejection } from "../core/records.js";
import type { Receipts } from "../pipeline/receipts.js";
import { A_REQUEST, lineOf, type Records, textOf } from "./records.js";

export const OTHER_CONTENT =
  "this id is already in this group with other content; if the prompt was sampled again, send its step";

/** What became of one request's rollouts. */
export class Upload {
  accepted = 0;
  duplicates = 0;
  readonly rejected: Pick<Rejection, "line" | "reason">[] = [];
}

export function rejectionOf(records: Records, index: number, reason: string): Rejection {
  return { file: A_REQUEST, line: lineOf(records, index), reason, text: textOf(records, index) };
}

/** Tells new records from retries, by a run's receipts and by those of the records that were taken just before. */
export class Retries {
  readonly #known: Receipts;
  readonly #records: SpanRecords;
  readonly #taken = new Map<string, number>();

  constructor(known: Receipts, records: SpanRecords) {
    this.#known = known;
    this.#records = records;
  }

  verdictOn(span: number): "new" | "retry" | "conflict" {
    const receipt = this.#records.receipts[span] as string;
    const fingerprint = this.#taken.get(receipt) ?? this.#known.get(receipt);
    if (fingerprint === undefined) return "new";
    return fingerprint === this.#records.fingerprints[span] ? "retry" : "conflict";
  }

  take(span: number): void {
    const receipt = this.#records.receipts[span] as string;
    if (receipt !== "") this.#taken.set(receipt, this.#records.fingerprints[span] as number);
  }

  /** Makes what was taken known to the run, once the request can no longer be refused. Gives those receipts. */
  commit(): string[] {
    for (const [receipt, fingerprint] of this.#taken) this.#known.add(receipt, fingerprint);
    return [...this.#taken.keys()];
  }
}
