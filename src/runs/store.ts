import type { Rejection } from "../model/rejection.js";
import type { Engine } from "../pipeline/engine.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import type { Outbox } from "./outbox.js";
import type { Upload } from "./outcome.js";
import type { RequestRecords } from "./request-records.js";

/** Keeps one run's uploads until their groups are acknowledged: in memory, in a folder, or on NATS. */
export interface RunStore {
  readonly outbox: Outbox;
  /** Settles once it has ended, or has failed. */
  readonly done: Promise<void>;
  /** Why producers must wait, if they must. */
  readonly congestion: string | undefined;
  /** Whether it has rollouts whose groups are not in the outbox yet. */
  readonly busy: boolean;
  readonly queuedRecords: number;
  /** Resolves once each record is kept, and counted in `upload`. */
  add(records: RequestRecords, upload: Upload): Promise<void>;
  /** Brings the outbox up to date. */
  refresh?(): Promise<void>;
  /** Tells how many groups that released. */
  acknowledge(upTo: number): number | Promise<number>;
  /** With `forever`, the run holds nothing and is being forgotten. */
  end(forever?: boolean): void;
}

export interface RunContext {
  run: string;
  engine: Engine;
  onRejected(rejection: Rejection): void;
}

export interface Storage {
  /** Whether what it keeps outlasts this process. */
  readonly lasts: boolean;
  /** The runs that an earlier process left unfinished. */
  readonly runs: readonly string[];
  /** Rejects if it can keep nothing more. */
  readonly failed?: Promise<never>;
  /** Why it can take no uploads just now, if so. */
  trouble?(): string | undefined;
  open(context: RunContext): RunStore;
  close(): Promise<void>;
}

export const UNACKNOWLEDGED = "too many groups are unacknowledged";

/** Rows and groups of the default run do not name it. */
export function runLabel(run: string): string | undefined {
  return run === DEFAULT_RUN ? undefined : run;
}

/** Tells the sender, the metrics and the log of a record that never reaches a stream. */
export function rejectFrom(upload: Upload, rejection: Rejection, { run, engine, onRejected }: RunContext): void {
  upload.reject(rejection);
  engine.monitor.tallyOf(run).addRejected(1);
  onRejected(rejection);
}
