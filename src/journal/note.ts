// What a journal stores of its progress, as JSON. Changing what any of it means needs a new FORMAT_VERSION and a migration.
import type { FinishReason, Outcome, ScoredRollout } from "../core/batch.js";
import { bytesOf } from "../core/json-writer.js";
import { NEWLINE } from "../core/lines.js";
import type { Memo } from "../pipeline/memos.js";

/** Tickets from `first` up to but without `end`. */
export type Range = [first: number, end: number];

/** What must be remembered after the records themselves have gone. */
export interface Memory {
  receipts: string[];
  fingerprints: number[];
  memos: Memo[];
}

export interface Archive {
  /** It and the archives before it have all that is still wanted of the memories in the notes up to this one. */
  through: number;
  memory: Memory;
}

export interface Note {
  /** Records that are in a stored group, or in none. */
  done: Range[];
  /** Records that are scored, and wait for their groups. A marker has no rollouts. */
  scored: [ticket: number, rollouts: StoredRollout[]][];
  /** The hash of the configuration that `scored` and `trying` hold for. Under any other, or without it, they are void. */
  config_hash?: string;
  /** Records that a process is about to score after taking over. One that it does not live to score gets a strike. */
  trying?: Range[];
  /** The process is stopping of its own accord, which clears all strikes. */
  closing?: true;
  memory: Memory;
}

export type StoredRollout = [
  reward: number | null,
  terms: [Outcome, number | null][],
  estimatorInput: number,
  finishReason: FinishReason,
  tokens: number,
  suspended: boolean,
  beforeGap: string,
  afterGap: string,
];

export function emptyMemory(): Memory {
  return { receipts: [], fingerprints: [], memos: [] };
}

export function hasAny({ receipts, memos }: Memory): boolean {
  return receipts.length + memos.length > 0;
}

export function merged(memories: readonly Memory[]): Memory {
  const whole = emptyMemory();
  for (const { receipts, fingerprints, memos } of memories) {
    for (const receipt of receipts) whole.receipts.push(receipt);
    for (const fingerprint of fingerprints) whole.fingerprints.push(fingerprint);
    for (const memo of memos) whole.memos.push(memo);
  }
  return whole;
}

export function toStored(rollout: ScoredRollout): StoredRollout {
  const { reward, terms, estimatorInput, finishReason, tokens, suspended, bytes, start, gap, end } = rollout;
  const results = terms.map(({ outcome, value }): [Outcome, number | null] => [outcome, value]);
  const [before, after] = [bytesOf(bytes, start, gap).toString(), bytesOf(bytes, gap, end).toString()];
  return [reward, results, estimatorInput, finishReason, tokens, suspended, before, after];
}

export function fromStored(stored: StoredRollout): ScoredRollout {
  const [reward, results, estimatorInput, finishReason, tokens, suspended, before, after] = stored;
  const terms = results.map(([outcome, value]) => ({ outcome, value, timing: undefined }));
  const text = Buffer.from(before + after);
  const bytes = new DataView(text.buffer, text.byteOffset, text.length);
  const [start, gap, end] = [0, Buffer.byteLength(before), text.length];
  return { reward, terms, estimatorInput, finishReason, tokens, suspended, bytes, start, gap, end };
}

export function rangesOf(tickets: readonly number[]): Range[] {
  const ranges: Range[] = [];
  let last: Range | undefined;
  for (const ticket of Float64Array.from(tickets).sort()) {
    if (last?.[1] === ticket) last[1]++;
    else {
      last = [ticket, ticket + 1];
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
