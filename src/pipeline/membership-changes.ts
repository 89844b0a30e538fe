import type { Expectation, Membership } from "./membership.js";

/** What became expected of a key, once the stored record with that offset had been seated. */
export type MembershipChange = [offset: number, key: string, expectation: Expectation];

export interface ChangeLogOptions {
  /** Those of earlier processes, in order. */
  past: MembershipChange[];
  onChange(memo: MembershipChange): void;
  /** Hears of a stored marker that is in no group. */
  onUnused(offset: number): void;
  /** Is given the way to ask whether a key's memos still matter. */
  watch(matters: (key: string) => boolean): void;
}

/**
 * Time-outs and stray markers are not in the records that are read again after a restart, yet they decide where later
 * records go. So each is reported as it happens, and takes effect again at the same place in the input.
 */
export class ChangeLog {
  readonly #membership: Membership;
  readonly #past: MembershipChange[];
  #offset = -1;

  constructor(membership: Membership, { past, onChange, watch }: ChangeLogOptions) {
    this.#membership = membership;
    this.#past = past.toReversed();
    membership.onExpectation = (key) => onChange([this.#offset, key, membership.expectationOf(key)]);
    watch((key) => this.#past.length > 0 || membership.awaits(key));
  }

  /** Call it before seating each record. */
  reach(offset: number): void {
    this.replayBefore(offset);
    this.#offset = offset;
  }

  replayBefore(offset: number): void {
    for (let memo = this.#past.at(-1); memo !== undefined && memo[0] < offset; memo = this.#past.at(-1)) {
      this.#past.pop();
      this.#membership.expect(memo[1], memo[2]);
      this.#offset = Math.max(this.#offset, memo[0]);
    }
  }
}
