// What travels between the stages of the pipeline. The main thread sees bytes, keys and numbers, never a rollout.
import type { Observable } from "rxjs";
import { copyOf } from "./json-writer.js";
import type { Layout } from "./layout.js";
import { type ClosedBy, FAILURE_CODES, type Rejection, type Score } from "./records.js";
import type { Screen } from "./screen.js";

/** Whole lines of JSON in shared memory, unless `layout` says otherwise. */
export interface Lines {
  bytes: Uint8Array;
  /** With one, each record counts as a line. */
  layout?: Layout;
  file: string;
  firstLine: number;
  /** How many records the whole input held before these. */
  firstPosition: number;
  /** Which line of `file` each came from, where they do not simply count up. */
  lineNumbers?: number[];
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
  /** Asks for the placement alone. Its `count` is then 0. */
  placeOnly?: boolean | undefined;
  /** With one, scoring waits to hear which records are retries. */
  screen?: Screen | undefined;
}

/** `advantages` is `score` with grouping. */
export type Protocol = "upload" | "score" | "advantages" | "openrlhf" | "slime";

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

/** A task as the input names it, and the index of its rubric. */
export interface Route {
  task: string | undefined;
  rubric: number;
}

/**
 * Where a batch's rollouts belong, known as soon as it is parsed. It is in columns, which cross threads several times
 * faster than objects. A span is consecutive rollouts of one group; a span of none is a marker.
 */
export interface Placement {
  count: number;
  spans: {
    /** The group's identity. */
    keys: string[];
    counts: number[];
    /** The size that the input states for the group, else `NO_SIZE`. */
    sizes: number[];
  };
  records?: SpanRecords | undefined;
  routes: Route[];
  /** For each rollout, its index in `routes`. */
  routeOf: Int32Array;
  /** For each rollout, its line within the batch. */
  lineOf: Int32Array;
  rejections: Rejection[];
  /** The aliases that fields were read from, as `reference=ground_truth`. */
  aliases: string[];
  /** Rollouts with neither group nor prompt. */
  ungrouped: number;
  /** Rollouts that the references file does not have. */
  unjoined: number;
  stepFile?: StepFile | undefined;
  /** That of its last record. */
  step: number | undefined;
  arrivedAt: number;
}

/** In a batch of requests, no span crosses records. These columns tell of each span's record. */
export interface SpanRecords {
  lines: number[];
  /** Only in uploads: a hash of the group's identity and the id, or "" for a record without an id of its own. */
  receipts: string[];
  /** Only in uploads: a hash of the content. */
  fingerprints: number[];
  /** Only in stored uploads: what the journal knows the record by. */
  tickets?: number[] | undefined;
}

export const NO_SIZE = -1;

export const OUTCOMES = ["correct", "incorrect", "skipped", ...FAILURE_CODES] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const FINISH_REASONS = [
  "none",
  "stop",
  "length",
  "tool_calls",
  "content_filter",
  "repetition",
  "abort",
  "other",
] as const;
export type FinishReason = (typeof FINISH_REASONS)[number];

export interface TermResult {
  outcome: Outcome;
  /** What the term counted for before its weight: its value, its fallback, or null. */
  value: number | null;
  /** Absent unless the plan is timed and the term was called. */
  timing?: Timing | undefined;
}

/** In milliseconds. */
export interface Timing {
  /** From the batch's arrival to the start of the call. */
  waited: number;
  took: number;
}

export const NO_TOKENS = -1;

export interface ScoredRollout {
  reward: number | null;
  /** In the order of the rubric. */
  terms: TermResult[];
  /** The input field that the estimator needs, if it needs one. */
  estimatorInput: number;
  finishReason: FinishReason;
  /** The completion's length, else `NO_TOKENS`. */
  tokens: number;
  /** Some of its terms are still to run in other processes, and its bytes are a draft and not yet a row. */
  suspended: boolean;
  /** From `start` to `end`, the row as JSON, less what only its group can tell, which belongs at `gap`. */
  bytes: DataView;
  start: number;
  gap: number;
  end: number;
}

export interface Placed {
  type: "placed";
  placement: Placement;
}

/** Consecutive rollouts of a batch, starting at index `from`. */
export interface Scores {
  type: "scores";
  placement: Placement;
  from: number;
  rollouts: ScoredRollout[];
}

export interface Executor {
  /** Emits the placement first, then every rollout's scores once, in any order, and completes. */
  run(lines: Lines): Observable<Placed | Scores>;
}

/** Runs the terms that workers leave to other processes. */
export interface Resuming {
  /** How many rollouts it wants to have waiting. */
  readonly ahead: number;
  noteBatch(suspended: number, rollouts: number): void;
  /** What `done` gets is still suspended if a term needs its group. */
  resume(rollout: ScoredRollout, route: Route, arrivedAt: number, done: (rollout: ScoredRollout) => void): void;
  /** Unless the members are a `whole` group, the terms that need one fail. */
  resumeGroup(members: readonly ScoredRollout[], route: Route, whole: boolean): Promise<ScoredRollout[]>;
}

/** How hard the pool has worked, and what it holds now. */
export interface PoolLoad {
  workers: number;
  busySeconds: number;
  rollouts: number;
  bytes: number;
  restarts: Record<"timeout" | "crashed", number>;
}

/** The groups that are open now. */
export interface OpenGroups {
  readonly count: number;
  readonly bytes: number;
  /** The open group of that key, or else one that has timed out and has stragglers to come. */
  find(key: string): Filling | undefined;
  /** The next to time out. */
  oldest(): { key: string; bytes: number } | undefined;
  /** Starts a group's time-out again. */
  postpone(key: string): void;
}

export interface Filling {
  /** How many have joined. */
  joined: number;
  /** The count that closes it. */
  closesAt: number;
  /** Set if it has timed out. */
  late?: boolean | undefined;
}

/** The input clock, in milliseconds: it runs only while a live source keeps the pipeline waiting. */
export interface Tick {
  type: "tick";
  time: number;
}

export interface End {
  type: "end";
  closedBy: "input_end" | "shutdown";
  /** Why the source broke off, to be raised once what it gave has come out. */
  error?: unknown;
}

export type Admitted = Batch | Refused | Tick | End;
export type Scoring = Placed | Scores | Refused | Tick | End;

/** A group that is closed and whose members are all scored. */
export interface CollectedGroup {
  key: string;
  route: Route;
  closedBy: ClosedBy;
  /** A straggler of a group that timed out. */
  late: boolean;
  members: ScoredRollout[];
  /** Those of its records, if they came with any. */
  receipts: string[] | undefined;
  /** Those of its records and its markers, if they are stored. */
  tickets: number[] | undefined;
  /** When its first rollout arrived, and when whatever closed it did. */
  firstAt: number;
  closedAt: number;
}

export interface FinishedGroup extends CollectedGroup {
  flat: boolean;
  mean: number | null;
  std: number | null;
  /** One for each member; absent with the estimator `none`. */
  advantages: number[] | undefined;
}

/** How much input a batch holds. An Arrow batch is only a part of its bytes. */
export function sizeOf({ bytes, layout }: Lines): number {
  return layout?.format === "arrow" ? layout.bytes : bytes.length;
}

/** True or false where the term decided, and null where it did not. */
export function verdictOf(term: TermResult | undefined): boolean | null {
  if (term?.outcome === "correct") return true;
  return term?.outcome === "incorrect" ? false : null;
}

/** Copies a row out of the buffer that it shares with its batch, so that keeping it keeps nothing else. */
export function withOwnBytes(rollout: ScoredRollout): ScoredRollout {
  const { reward, terms, estimatorInput, finishReason, tokens, suspended, bytes, start, gap, end } = rollout;
  const own = copyOf(bytes, start, end);
  return {
    reward,
    terms,
    estimatorInput,
    finishReason,
    tokens,
    suspended,
    bytes: own,
    start: 0,
    gap: gap - start,
    end: end - start,
  };
}
