// What a journal stores of its progress, as JSON. Changing what any of it means needs a new FORMAT_VERSION and a migration.

import type { FinishReason } from "../../model/finish-reason.js";
import type { Outcome, ScoredRollout } from "../../model/scored.js";
import type { MembershipChange } from "../../pipeline/membership-changes.js";
import { NEWLINE } from "../../util/bytes.js";
import { bytesOf } from "../../util/json-writer.js";

/** Offsets from `first` up to but without `end`. */
export type Range = [first: number, end: number];

/** What must be remembered after the records themselves have gone. */
export interface Retained {
  receipts: string[];
  fingerprints: number[];
  memos: MembershipChange[];
}

export interface Archive {
  /** It and the archives before it have all that is still wanted of the memories in the checkpoints up to this one. */
  through: number;
  memory: Retained;
}

export interface Checkpoint {
  /** RequestRecords that are in a stored group, or in none. */
  done: Range[];
  /** RequestRecords that are scored, and wait for their groups. A marker has no rollouts. */
  scored: [offset: number, rollouts: StoredRollout[]][];
  /** The hash of the configuration that `scored` and `trying` hold for. Under any other, or without it, they are void. */
  config_hash?: string;
  /** RequestRecords that a process is about to score after taking over. One that it does not live to score gets a strike. */
  trying?: Range[];
  /** The process is stopping of its own accord, which clears all strikes. */
  closing?: true;
  memory: Retained;
}

export type StoredRollout = [
  reward: number | null,
  terms: [Outcome, number | null][],
  estimatorInput: number,
  finishReason: FinishReason,
  tokens: number,
  partial: boolean,
  beforeGap: string,
  afterGap: string,
];

export function nothingRetained(): Retained {
  return { receipts: [], fingerprints: [], memos: [] };
}

export function hasAny({ receipts, memos }: Retained): boolean {
  return receipts.length + memos.length > 0;
}

export function merged(memories: readonly Retained[]): Retained {
  const whole = nothingRetained();
  for (const { receipts, fingerprints, memos } of memories) {
    for (const receipt of receipts) whole.receipts.push(receipt);
    for (const fingerprint of fingerprints) whole.fingerprints.push(fingerprint);
    for (const memo of memos) whole.memos.push(memo);
  }
  return whole;
}

export function toStored(rollout: ScoredRollout): StoredRollout {
  const { reward, terms, estimatorInput, finishReason, tokens, partial, bytes, start, gap, end } = rollout;
  const results = terms.map(({ outcome, value }): [Outcome, number | null] => [outcome, value]);
  const [before, after] = [bytesOf(bytes, start, gap).toString(), bytesOf(bytes, gap, end).toString()];
  return [reward, results, estimatorInput, finishReason, tokens, partial, before, after];
}

export function fromStored(stored: StoredRollout): ScoredRollout {
  const [reward, results, estimatorInput, finishReason, tokens, partial, before, after] = stored;
  const terms = results.map(([outcome, value]) => ({ outcome, value, timing: undefined }));
  const text = Buffer.from(before + after);
  const bytes = new DataView(text.buffer, text.byteOffset, text.length);
  const [start, gap, end] = [0, Buffer.byteLength(before), text.length];
  return { reward, terms, estimatorInput, finishReason, tokens, partial, bytes, start, gap, end };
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
