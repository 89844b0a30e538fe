import type { Layout } from "./layout.js";
import type { Score } from "./output.js";
import type { Rejection } from "./rejection.js";
import type { SkipMask } from "./skip-mask.js";

/** Whole records in shared memory. Each counts as a line. */
export interface Lines {
  bytes: Uint8Array;
  layout: Layout;
  file: string;
  firstLine: number;
  /** How many records the whole input held before these. */
  firstPosition: number;
  /** Which line of `file` each came from, where they do not simply count up. */
  lineNumbers?: ArrayLike<number>;
  stepFile?: StepFile;
  requests?: Requests;
  /** When the oldest of them came, by `now`. The default is when the pool gets them. */
  arrivedAt?: number;
}

/** A file in a followed folder. Once it has settled, its groups close unless they have a size to wait for. */
export interface StepFile {
  /** Differs for each file, and for each time that one is written anew. */
  id: number;
  settled: boolean;
}

/** What a batch holds when the server has gathered it. */
export interface Requests {
  /** Absent for the default run. */
  run: string | undefined;
  pieces: Piece[];
  /** Asks for the assignment alone. Its `count` is then 0. */
  assignOnly?: boolean | undefined;
  /** With one, scoring waits to hear which records are retries. */
  skipMask?: SkipMask | undefined;
}

/** `advantages` is `score` with grouping. */
export type Protocol = "upload" | "score" | "advantages" | TrainerProtocol;
export type TrainerProtocol = "openrlhf" | "slime" | "nemo-gym";

/** Consecutive records of one request. */
export interface Piece {
  protocol: Protocol;
  /** For the protocols that have no field for it. */
  task: string | undefined;
  firstPosition: number;
  /** Given where they do not simply count up. */
  positions?: number[] | undefined;
  count: number;
  /** Given where no reward function may be called: the score that every term gets. */
  instead?: Score | undefined;
}

export interface Batch {
  type: "batch";
  lines: Lines;
  /** Gives the memory back for reuse. */
  release(): void;
}

/** Input that its source already knows to be unreadable. */
export interface Refused {
  type: "refused";
  rejection: Rejection;
}

/** How much input a batch holds. An Arrow batch is only a part of its bytes. */
export function sizeOf({ bytes, layout }: Lines): number {
  return layout.format === "arrow" ? layout.bytes : bytes.length;
}
