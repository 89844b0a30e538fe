import type { Expectation, Membership } from "./membership.js";

/** What became expected of a key, once the stored record with that offset had joined its group. */
export type MembershipChange = [offset: number, key: string, expectation: Expectation];

export interface ChangeLogOptions {
  /** Those of earlier processes, in order. */
  past: MembershipChange[];
  onChange(change: MembershipChange): void;
  /** Hears of a stored marker that is in no group. */
  onUnused(offset: number): void;
}

/**
 * Time-outs and stray markers are not in the records that are read again after a restart, yet they decide where later
 * records go. So each is reported as it happens, and takes effect again at the same place in the input.
 */
export class ChangeLog {
  readonly #membership: Membership;
  readonly #past: MembershipChange[];
  readonly #onChange: ChangeLogOptions["onChange"];
  #offset = -1;

  constructor(membership: Membership, { past, onChange }: ChangeLogOptions) {
    this.#membership = membership;
    this.#past = past.toReversed();
    this.#onChange = onChange;
  }

  get isReplaying(): boolean {
    return this.#past.length > 0;
  }

  record(key: string): void {
    this.#onChange([this.#offset, key, this.#membership.expectationOf(key)]);
  }

  /** Call it before each record joins its group. */
  reach(offset: number): void {
    this.replayBefore(offset);
    this.#offset = offset;
  }

  replayBefore(offset: number): void {
    for (let change = this.#past.at(-1); change !== undefined && change[0] < offset; change = this.#past.at(-1)) {
      this.#past.pop();
      this.#membership.expect(change[1], change[2]);
      this.#offset = Math.max(this.#offset, change[0]);
    }
  }
}
