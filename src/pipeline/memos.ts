import type { Expectation, Membership } from "./membership.js";

/** What became expected of a key, once the stored record with that ticket had been seated. */
export type Memo = [ticket: number, key: string, expectation: Expectation];

export interface MemoOptions {
  /** Those of earlier processes, in order. */
  past: Memo[];
  onMemo(memo: Memo): void;
  /** Hears of a stored marker that is in no group. */
  onUnused(ticket: number): void;
  /** Is given the way to ask whether a key's memos still matter. */
  watch(matters: (key: string) => boolean): void;
}

/**
 * Time-outs and stray markers are not in the records that are read again after a restart, yet they decide where later
 * records go. So each is reported as it happens, and takes effect again at the same place in the input.
 */
export class Memos {
  readonly #membership: Membership;
  readonly #past: Memo[];
  #ticket = -1;

  constructor(membership: Membership, { past, onMemo, watch }: MemoOptions) {
    this.#membership = membership;
    this.#past = past.toReversed();
    membership.onExpectation = (key) => onMemo([this.#ticket, key, membership.expectationOf(key)]);
    watch((key) => this.#past.length > 0 || membership.awaits(key));
  }

  /** Call it before seating each record. */
  reach(ticket: number): void {
    this.replayBefore(ticket);
    this.#ticket = ticket;
  }

  replayBefore(ticket: number): void {
    for (let memo = this.#past.at(-1); memo !== undefined && memo[0] < ticket; memo = this.#past.at(-1)) {
      this.#past.pop();
      this.#membership.expect(memo[1], memo[2]);
      this.#ticket = Math.max(this.#ticket, memo[0]);
    }
  }
}
