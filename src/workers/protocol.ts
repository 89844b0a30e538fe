// What the pool and its workers say to each other, beside the ledger.
import type { MessagePort } from "node:worker_threads";
import type { Lines, Placement, ScoredRollout } from "../core/batch.js";
import type { Failed } from "../core/records.js";
import type { JudgeReply, JudgeRequest } from "../judge/ask.js";

/** Some of a batch's rollouts: `count` of them, starting `skip` rollouts into its line number `line`. */
export interface Part {
  line: number;
  skip: number;
  count: number;
}

export interface Task {
  batch: number;
  lines: Lines;
  arrivedAt: number;
  ledger: SharedArrayBuffer;
  /** Without it the worker takes the whole batch, and reports its placement. */
  part: Part | undefined;
  /** Terms of the first rollout that hung or crashed a worker before, by index. They are not called again. */
  faults: ReadonlyMap<number, Failed>;
}

/** A result that did not fit in the ledger. It is the task's last. */
export type TaskResult = ScoredRollout | undefined;

export type WorkerMessage =
  | { rollscore: "placed"; batch: number; placement: Placement }
  | { rollscore: "host"; port: MessagePort }
  | { rollscore: "loaded" };

/** What workers can call on the main thread, through Comlink. */
export interface HostServices {
  log(level: "info" | "warn", message: string): void;
  judge(request: JudgeRequest, term: string): Promise<JudgeReply>;
}

export interface RewardListing {
  name: string;
  description: string;
  options: { name: string; type: string; default: unknown; required: boolean; description: string }[];
}

/** Errors lose their class between threads, so bad configuration travels as a value. */
export type Loaded<Value> = { value: Value } | { configError: string };
