// Gathers waiting requests into batches. It never waits for more: a batch is whatever came while workers were busy.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Batch, Lines, Piece, Placement } from "../core/batch.js";
import { now } from "../core/clock.js";
import { type Frame, type Layout, shareOf } from "../core/layout.js";
import { Pace } from "../core/pace.js";
import type { Rejection } from "../core/records.js";
import { decide, newScreen, type Screen } from "../core/screen.js";
import { sumOf } from "../core/sum.js";
import type { ArrowRecords } from "../io/arrow-request.js";
import { SharedBuffers } from "../io/buffers.js";
import type { JsonRecords } from "../io/records.js";
import { shuttingDown } from "./errors.js";
import { A_REQUEST, countOf, lineOf, type Records } from "./records.js";

/** The records of one request, or of one stretch of a long upload. */
export interface Parcel extends Omit<Piece, "count"> {
  records: Records;
  /** Asked before each batch. Once it is true, the records that have not left yet are dropped. */
  withdrawn(): boolean;
}

/** What one batch holds of a parcel. */
export interface Share<Item extends Parcel> {
  parcel: Item;
  /** Which of the parcel's records. */
  from: number;
  count: number;
  /** The batch's line of the first of them. */
  firstLine: number;
  /** Which of the placement's spans. */
  firstSpan: number;
  endSpan: number;
  /** With the lines that their senders know them by. */
  rejections: Rejection[];
}

interface Waiting<Item> {
  parcel: Item;
  arrivedAt: number;
  count: number;
  sent: number;
  /** Where the next record of an Arrow body is. */
  frame: number;
  row: number;
}

interface IntakeOptions {
  /** Keeps each parcel whole and in its turn, for input that may have to be read again in the same order. */
  inOrder?: boolean;
  placeOnly?: boolean;
  /** Makes each batch wait for `exclude` before it is scored. */
  screened?: boolean;
  /** The least time from one wait for more to the next. */
  paceMs?: number | undefined;
}

const buffers = new SharedBuffers();

/** Which of its parcel's records a line of the batch is. */
export function indexIn({ from, firstLine }: Share<Parcel>, line: number): number {
  return from + line - firstLine;
}

export class Intake<Item extends Parcel> implements AsyncIterable<Batch> {
  readonly #run: string | undefined;
  readonly #options: IntakeOptions;
  readonly #batchBytes: () => number;
  readonly #waiting: Waiting<Item>[] = [];
  /** The shares of each batch that has left and is not yet placed. */
  readonly #unplaced: Share<Item>[][] = [];
  readonly #screens: Screen[] = [];
  #ended = false;
  #wake = (): void => {};

  constructor(run: string | undefined, batchBytes: () => number, options: IntakeOptions = {}) {
    this.#run = run;
    this.#options = options;
    this.#batchBytes = batchBytes;
  }

  get queuedRecords(): number {
    return this.#waiting.reduce((sum, { count, sent }) => sum + count - sent, 0);
  }

  /** The parcel must have a record. */
  add(parcel: Item): void {
    if (this.#ended) throw shuttingDown();
    this.#waiting.push({ parcel, arrivedAt: now(), count: countOf(parcel.records), sent: 0, frame: 0, row: 0 });
    this.#wake();
  }

  /** Takes no more, and ends once what is waiting has left. */
  end(): void {
    this.#ended = true;
    this.#wake();
  }

  /** Says whose records a placement holds. It must be given every placement, in order. */
  sharesOf({ records, rejections }: Placement): Share<Item>[] {
    const shares = this.#unplaced.shift() as Share<Item>[];
    const spanLines = records?.lines ?? [];
    let [line, span, rejected] = [0, 0, 0];
    for (const share of shares) {
      const end = line + share.count;
      share.firstLine = line;
      share.firstSpan = span;
      while ((spanLines[span] ?? end) < end) span++;
      share.endSpan = span;
      for (let next = rejections[rejected]; next !== undefined && next.line < end; next = rejections[++rejected]) {
        share.rejections.push({ ...next, line: lineOf(share.parcel.records, indexIn(share, next.line)) });
      }
      line = end;
    }
    return shares;
  }

  /** Like `sharesOf`, it is called for every placement, in order. */
  exclude(lines: number[]): void {
    const screen = this.#screens.shift();
    if (screen !== undefined) decide(screen, lines);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Batch> {
    const pace = new Pace(this.#options.paceMs ?? 0);
    while (this.#waiting.length > 0 || !this.#ended) {
      if (this.#waiting.length === 0) {
        await new Promise<void>((wake) => (this.#wake = wake));
        await pace.step();
      }
      // The rest of this turn's sockets are read first.
      await nextTurn();
      while (this.#waiting[0]?.parcel.withdrawn()) this.#waiting.shift();
      const first = this.#waiting[0];
      if (first === undefined) continue;
      const { records } = first.parcel;
      yield records.format === "json" ? this.#jsonBatch(first.arrivedAt) : this.#arrowBatch(first, records);
    }
  }

  #jsonBatch(arrivedAt: number): Batch {
    const most = this.#batchBytes();
    const shares: Share<Item>[] = [];
    const ends: number[] = [];
    let length = 0;
    for (
      let next = this.#waiting[0];
      next?.parcel.records.format === "json" && length < most;
      next = this.#waiting[0]
    ) {
      if (next.parcel.withdrawn()) {
        this.#waiting.shift();
        continue;
      }
      const { records } = next.parcel;
      let index = next.sent;
      for (; index < next.count && length < most; index++) {
        length += (records.ends[index] as number) - (records.starts[index] as number);
        ends.push(length);
      }
      shares.push(this.#take(next, index - next.sent));
    }

    const buffer = buffers.take(length);
    let at = 0;
    for (const { parcel, from, count } of shares) {
      const { bytes, starts, ends: stops } = parcel.records as JsonRecords;
      for (let index = from; index < from + count; index++) at += bytes.copy(buffer, at, starts[index], stops[index]);
    }
    const lines = this.#lines(buffer.subarray(0, length), shares, { format: "json", ends }, arrivedAt);
    return { type: "batch", lines, release: () => buffers.give(buffer) };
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

  /** What is left of the parcel goes to the back, so that a large request takes turns with the small. */
  #take(first: Waiting<Item>, count: number): Share<Item> {
    const share = {
      parcel: first.parcel,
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
    this.#unplaced.push(shares);
    const pieces = shares.map(({ parcel: { protocol, task, firstPosition, positions, instead }, from, count }) => ({
      protocol,
      task,
      firstPosition: firstPosition + from,
      positions: positions?.slice(from, from + count),
      count,
      instead,
    }));
    const screen = this.#options.screened ? newScreen(sumOf(shares, ({ count }) => count)) : undefined;
    if (screen !== undefined) this.#screens.push(screen);
    const requests = { screen, run: this.#run, pieces, placeOnly: this.#options.placeOnly };
    return { bytes, layout, file: A_REQUEST, firstLine: 0, firstPosition: 0, requests, arrivedAt };
  }
}
