// What the pool and its workers say to each other, beside the shared memory of `Progress`.

import type { MessagePort } from "node:worker_threads";
import type { JudgeReply, JudgeRequest } from "../../judge/ask.js";
import type { GroupAssignment } from "../../model/assignment.js";
import type { Lines } from "../../model/batch.js";
import type { Failed } from "../../model/output.js";
import type { StoredRollout } from "../../model/scored.js";
import type { TermResult } from "../../model/term-result.js";

/** Some of a batch's rollouts: `count` of them, starting `skip` rollouts into its line number `line`. */
export interface BatchPart {
  line: number;
  skip: number;
  count: number;
}

export interface WorkerTask {
  batch: number;
  lines: Lines;
  arrivedAt: number;
  progress: SharedArrayBuffer;
  /** Without it the worker takes the whole batch, and reports its assignment. */
  part: BatchPart | undefined;
  /** Terms of the first rollout that hung or crashed a worker before, by index. They are not called again. */
  faults: ReadonlyMap<number, Failed>;
}

/** A result that did not fit in the shared memory. It is the task's last. */
export type WorkerResult = { stored: StoredRollout; terms: TermResult[] } | undefined;

export type WorkerMessage =
  | { rollscore: "assigned"; batch: number; assignment: GroupAssignment }
  | { rollscore: "host"; port: MessagePort }
  | { rollscore: "loaded" };

/** What workers can call on the main thread, through Comlink. */
export interface MainServices {
  log(level: "info" | "warn", message: string): void;
  judge(request: JudgeRequest, term: string): Promise<JudgeReply>;
}

export interface RewardListing {
  name: string;
  description: string;
  options: { name: string; type: string; default: unknown; required: boolean; description: string }[];
}

/** Errors lose their class between threads, so bad configuration travels as a value. */
export type OrConfigError<Value> = { value: Value } | { configError: string };
