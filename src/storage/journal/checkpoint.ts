// What a journal stores of its progress, as JSON. Changing what any of it means needs a new FORMAT_VERSION and a migration.

import type { StoredRollout } from "../../model/scored.js";
import type { MembershipChange } from "../../pipeline/membership-changes.js";
import { NEWLINE } from "../../util/bytes.js";

/** Offsets from `first` up to but without `end`. */
export type Range = [first: number, end: number];

/** What must be remembered after the records themselves have gone. */
export interface Retained {
  /** Idempotency keys. Here and below, the names are those of the stored format. */
  receipts: string[];
  fingerprints: number[];
  memos: MembershipChange[];
}

export interface Archive {
  /** It and the archives before it have all that is still wanted of what the checkpoints up to this one retain. */
  through: number;
  memory: Retained;
}

export interface Checkpoint {
  /** Records that are in a stored group, or in none. */
  done: Range[];
  /** Records that are scored, and wait for their groups. A marker has no rollouts. */
  scored: [offset: number, rollouts: StoredRollout[]][];
  /** The hash of the configuration that `scored` and `trying` hold for. Under any other, or without it, they are void. */
  config_hash?: string;
  /** Records that a process is about to score after taking over. One that it does not live to score gets a strike. */
  trying?: Range[];
  /** The process is stopping of its own accord, which clears all strikes. */
  closing?: true;
  memory: Retained;
}

export function nothingRetained(): Retained {
  return { receipts: [], fingerprints: [], memos: [] };
}

export function hasAny({ receipts, memos }: Retained): boolean {
  return receipts.length + memos.length > 0;
}

export function merged(parts: readonly Retained[]): Retained {
  return {
    receipts: parts.flatMap(({ receipts }) => receipts),
    fingerprints: parts.flatMap(({ fingerprints }) => fingerprints),
    memos: parts.flatMap(({ memos }) => memos),
  };
}

export function rangesOf(offsets: readonly number[]): Range[] {
  const ranges: Range[] = [];
  let last: Range | undefined;
  for (const offset of Float64Array.from(offsets).sort()) {
    if (last?.[1] === offset) last[1]++;
    else {
      last = [offset, offset + 1];
      ranges.push(last);
    }
  }
  return ranges;
}

/** Groups' records as one value, and back. */
export function joinLines(lines: readonly Buffer[]): Buffer {
  const newline = Buffer.of(NEWLINE);
  return Buffer.concat(lines.flatMap((line) => [line, newline]));
}

export function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    lines.push(bytes.subarray(start, end));
  }
  return lines;
}
