// Gathers waiting requests into batches. It never waits for more: a batch is whatever came while workers were busy.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { ArrowRecords } from "../io/arrow/request.js";
import type { Loan } from "../io/read/buffers.js";
import { SharedBuffers } from "../io/read/buffers.js";
import type { JsonRecords } from "../io/text/body-records.js";
import type { GroupAssignment } from "../model/assignment.js";
import type { Batch, Lines, Piece } from "../model/batch.js";
import { type Frame, type Layout, shareOf } from "../model/layout.js";
import type { Rejection } from "../model/rejection.js";
import { decide, newSkipMask, type SkipMask } from "../model/skip-mask.js";
import { Condition } from "../util/condition.js";
import { firstWhere, sumOf } from "../util/lists.js";
import { now, Pace } from "../util/time.js";
import { shuttingDown } from "./refusal.js";
import { A_REQUEST, countOf, lineOf, type RequestRecords } from "./request-records.js";

/** The records of one request, or of one stretch of a long upload. */
export interface QueuedRequest extends Omit<Piece, "count"> {
  records: RequestRecords;
  /** Asked before each batch. Once it is true, the records that have not left yet are dropped. */
  withdrawn(): boolean;
}

/** What one batch holds of a request. */
export interface Share<Item extends QueuedRequest> {
  request: Item;
  /** Which of the request's records. */
  from: number;
  count: number;
  /** The batch's line of the first of them. */
  firstLine: number;
  /** Which of the assignment's spans. */
  firstSpan: number;
  endSpan: number;
  /** With the lines that their senders know them by. */
  rejections: Rejection[];
}

interface Waiting<Item> {
  request: Item;
  arrivedAt: number;
  count: number;
  sent: number;
  /** Where the next record of an Arrow body is. */
  frame: number;
  row: number;
}

interface IntakeOptions {
  /** Keeps each request whole and in its turn, for input that may have to be read again in the same order. */
  inOrder?: boolean;
  assignOnly?: boolean;
  /** Makes each batch wait for `exclude` before it is scored. */
  masked?: boolean;
  /** The least time from one wait for more to the next. */
  paceMs?: number | undefined;
}

const buffers = new SharedBuffers();

/** Which of its request's records a line of the batch is. */
export function indexIn({ from, firstLine }: Share<QueuedRequest>, line: number): number {
  return from + line - firstLine;
}

export class Intake<Item extends QueuedRequest> implements AsyncIterable<Batch> {
  readonly #run: string | undefined;
  readonly #options: IntakeOptions;
  readonly #batchBytes: () => number;
  readonly #waiting: Waiting<Item>[] = [];
  /** The shares of each batch that has left and is not yet assigned. */
  readonly #unassigned: Share<Item>[][] = [];
  readonly #skipMasks: SkipMask[] = [];
  #ended = false;
  readonly #changed = new Condition();

  constructor(run: string | undefined, batchBytes: () => number, options: IntakeOptions = {}) {
    this.#run = run;
    this.#options = options;
    this.#batchBytes = batchBytes;
  }

  get queuedRecords(): number {
    return this.#waiting.reduce((sum, { count, sent }) => sum + count - sent, 0);
  }

  /** The request must have a record. */
  add(request: Item): void {
    if (this.#ended) throw shuttingDown();
    this.#waiting.push({ request, arrivedAt: now(), count: countOf(request.records), sent: 0, frame: 0, row: 0 });
    this.#changed.notify();
  }

  /** Takes no more, and ends once what is waiting has left. */
  end(): void {
    this.#ended = true;
    this.#changed.notify();
  }

  /** Says whose records an assignment holds. It must be given every assignment, in order. */
  sharesOf({ records, rejections }: GroupAssignment): Share<Item>[] {
    const shares = this.#unassigned.shift() as Share<Item>[];
    const spanLines = records?.lines ?? [];
    let [line, span, rejected] = [0, 0, 0];
    for (const share of shares) {
      const end = line + share.count;
      share.firstLine = line;
      share.firstSpan = span;
      while ((spanLines[span] ?? end) < end) span++;
      share.endSpan = span;
      for (let next = rejections[rejected]; next !== undefined && next.line < end; next = rejections[++rejected]) {
        share.rejections.push({ ...next, line: lineOf(share.request.records, indexIn(share, next.line)) });
      }
      line = end;
    }
    return shares;
  }

  /** Like `sharesOf`, it is called for every assignment, in order. */
  exclude(lines: number[]): void {
    const skipMask = this.#skipMasks.shift();
    if (skipMask !== undefined) decide(skipMask, lines);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Batch> {
    const pace = new Pace(this.#options.paceMs ?? 0);
    while (this.#waiting.length > 0 || !this.#ended) {
      if (this.#waiting.length === 0) {
        await this.#changed.next();
        await pace.step();
      }
      // The rest of this turn's sockets are read first.
      await nextTurn();
      while (this.#waiting[0]?.request.withdrawn()) this.#waiting.shift();
      const first = this.#waiting[0];
      if (first === undefined) continue;
      const { records } = first.request;
      if (records.format === "arrow") yield this.#arrowBatch(first, records);
      else yield records.loan ? this.#batchInPlace(first, records, records.loan) : this.#jsonBatch(first.arrivedAt);
    }
  }

  #jsonBatch(arrivedAt: number): Batch {
    const most = this.#batchBytes();
    const shares: Share<Item>[] = [];
    const ends: number[] = [];
    let length = 0;
    for (
      let next = this.#waiting[0];
      next?.request.records.format === "json" && length < most;
      next = this.#waiting[0]
    ) {
      if (next.request.withdrawn()) {
        this.#waiting.shift();
        continue;
      }
      const { records } = next.request;
      let index = next.sent;
      for (; index < next.count && length < most; index++) {
        length += (records.ends[index] as number) - (records.starts[index] as number);
        ends.push(length);
      }
      shares.push(this.#take(next, index - next.sent));
    }

    const buffer = buffers.take(length);
    let at = 0;
    for (const { request, from, count } of shares) {
      const { bytes, starts, ends: stops } = request.records as JsonRecords;
      for (let index = from; index < from + count; index++) at += bytes.copy(buffer, at, starts[index], stops[index]);
    }
    const raw = shares.some(({ request }) => (request.records as JsonRecords).raw);
    const lines = this.#lines(buffer.subarray(0, length), shares, { format: "json", ends, raw }, arrivedAt);
    return { type: "batch", lines, release: () => buffers.give(buffer) };
  }

  #batchInPlace(next: Waiting<Item>, { bytes, starts, ends, raw = false }: JsonRecords, loan: Loan): Batch {
    const start = starts[next.sent] as number;
    const most = start + this.#batchBytes();
    const to = Math.min(firstWhere(ends, (end) => end >= most) + 1, next.count);
    const within = (places: number[]): number[] => places.slice(next.sent, to).map((place) => place - start);
    const layout = { format: "json", starts: within(starts), ends: within(ends), raw } as const;
    const shares = [this.#take(next, to - next.sent)];
    const lines = this.#lines(bytes.subarray(start, ends[to - 1]), shares, layout, next.arrivedAt);
    return { type: "batch", lines, release: loan.share() };
  }

  #arrowBatch(next: Waiting<Item>, { frames }: ArrowRecords): Batch {
    const layout = shareOf(frames[next.frame] as Frame, next.row, this.#batchBytes());
    const { bytes, rows } = layout.frame.body;
    next.row = (next.row + layout.rows) % rows;
    if (next.row === 0) next.frame++;
    return {
      type: "batch",
      lines: this.#lines(bytes, [this.#take(next, layout.rows)], layout, next.arrivedAt),
      release() {},
    };
  }

  /** What is left of the request goes to the back, so that a large request takes turns with the small. */
  #take(first: Waiting<Item>, count: number): Share<Item> {
    const share = {
      request: first.request,
      from: first.sent,
      count,
      firstLine: 0,
      firstSpan: 0,
      endSpan: 0,
      rejections: [],
    };
    this.#waiting.shift();
    first.sent += count;
    if (first.sent < first.count) this.#waiting[this.#options.inOrder ? "unshift" : "push"](first);
    return share;
  }

  #lines(bytes: Uint8Array, shares: Share<Item>[], layout: Layout, arrivedAt: number): Lines {
    this.#unassigned.push(shares);
    const pieces = shares.map(({ request: { protocol, task, firstPosition, positions, instead }, from, count }) => ({
      protocol,
      task,
      firstPosition: firstPosition + from,
      positions: positions?.slice(from, from + count),
      count,
      instead,
    }));
    const skipMask = this.#options.masked ? newSkipMask(sumOf(shares, ({ count }) => count)) : undefined;
    if (skipMask !== undefined) this.#skipMasks.push(skipMask);
    const requests = { skipMask, run: this.#run, pieces, assignOnly: this.#options.assignOnly };
    return { bytes, layout, file: A_REQUEST, firstLine: 0, firstPosition: 0, requests, arrivedAt };
  }
}
