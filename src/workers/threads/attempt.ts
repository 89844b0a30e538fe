import { routeAt } from "../../model/assignment.js";
import type { Failed } from "../../model/output.js";
import type { Plan, RubricSpec, TermSpec } from "../../model/plan.js";
import { ScoredRollout } from "../../model/scored.js";
import { timeoutMessage } from "../../rewards/result.js";
import { type Job, job, split } from "./job.js";
import { NO_TERM, type Progress, Stage } from "./progress.js";
import type { WorkerResult } from "./protocol.js";

export const LOAD_LIMIT_MS = 120_000;
/** Outside a call, only what a plug-in left running can hold a worker up for long. Each strike doubles the limit. */
const STALL_LIMIT_MS = 4000;
const MAX_STRIKES = 4;

/** Why a worker was lost. */
export type WorkerLoss = Pick<Failed, "message"> & { code: "timeout" | "crashed" };

/** One job on one worker, as the main thread follows it through the progress. */
export class Attempt {
  readonly job: Job;
  readonly progress: Progress;
  readonly abort = new AbortController();
  readonly startedAt = performance.now();
  /** The first rollout whose result has not been read. */
  #next: number;
  #takenBack = 0;
  #seen = "";
  #stalledMs = 0;
  #term = NO_TERM;
  readonly #plan: Plan;

  constructor(job: Job, progress: Progress, plan: Plan) {
    this.job = job;
    this.progress = progress;
    this.#plan = plan;
    this.#next = job.from;
    progress.reset();
  }

  /** How many rollouts it has scored. */
  get scored(): number {
    return this.#next - this.job.from;
  }

  /** Passes on the results written so far. */
  harvest(overflow?: WorkerResult): void {
    if (this.job.batch.assignment === undefined) return;
    const rollouts = this.progress.read();
    if (overflow !== undefined) rollouts.push(ScoredRollout.fromStored(overflow.stored, overflow.terms));
    const from = this.#next;
    this.#next += rollouts.length;
    this.job.batch.deliver(from, rollouts);
  }

  /** Takes back the rollouts that the worker has not started, as jobs for other workers. */
  share(pieces: number): Job[] {
    if (this.job.batch.assignment === undefined || this.progress.stage !== Stage.scoring) return [];
    const end = this.#end();
    const count = this.progress.takeBack();
    this.#takenBack += count;
    return split(this.job.batch, end - count, end, pieces);
  }

  /** Counts time against whatever the worker is doing. A deadline starts when its call is first seen, never before. */
  overdue(elapsedMs: number): WorkerLoss | undefined {
    const { stage, term } = this.progress;
    const doing = `${stage} ${this.#next} ${term}`;
    this.#stalledMs = doing === this.#seen ? this.#stalledMs + elapsedMs : 0;
    this.#seen = doing;
    this.#term = this.#accused();
    const idleLimit = stage === Stage.loading ? LOAD_LIMIT_MS : STALL_LIMIT_MS * 2 ** this.job.strikes;
    const limit = (term === NO_TERM ? undefined : this.#terms()?.[term]?.timeoutMs) ?? idleLimit;
    return this.#stalledMs < limit ? undefined : { code: "timeout", message: timeoutMessage(limit) };
  }

  /** The work that is left when the worker has returned. */
  rest(): Job[] {
    return split(this.job.batch, this.#next, this.#end(), 1);
  }

  /** The work that is left when the worker was lost, with the call to blame marked so that it is not made again. */
  restAfter(loss: WorkerLoss): Job[] {
    const { batch, from, faults, strikes } = this.job;
    if (batch.assignment === undefined || this.progress.stage !== Stage.scoring) {
      if (strikes + 1 < MAX_STRIKES) return [{ ...this.job, strikes: strikes + 1 }];
      throw new Error(`${MAX_STRIKES} workers were lost before they could score ${batch.lines.file}: ${loss.message}`);
    }
    if (this.#next === this.#end()) return [];

    const again = this.#next === from;
    // A thread that is being stopped may get a little further, so a time-out goes by what the watchdog saw.
    const term = loss.code === "timeout" ? this.#term : this.#accused();
    const blamed = new Map(again ? faults : []);
    if (term !== NO_TERM) blamed.set(term, { status: "failed", ...loss });
    else if (again && strikes > 0) {
      // Twice lost right after this rollout's calls: it is what they left running, whichever term it was.
      for (const index of this.#terms()?.keys() ?? []) blamed.set(index, { status: "failed", ...loss });
    }
    const retry = { ...job(batch, this.#next, this.#next + 1), faults: blamed, strikes: again ? strikes + 1 : 1 };
    return [retry, ...split(batch, this.#next + 1, this.#end(), 1)];
  }

  #accused(): number {
    return this.progress.inLeftover ? NO_TERM : this.progress.term;
  }

  #end(): number {
    return (this.job.to ?? this.job.batch.assignment?.count ?? 0) - this.#takenBack;
  }

  /** The terms of the rollout being scored. */
  #terms(): TermSpec[] | undefined {
    const { assignment } = this.job.batch;
    if (assignment === undefined || this.#next >= assignment.count) return undefined;
    const { rubric } = routeAt(assignment, this.#next);
    return (this.#plan.rubrics[rubric] as RubricSpec).terms;
  }
}
