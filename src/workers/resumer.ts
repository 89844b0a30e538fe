// Finishes the rows that a worker left partial because some of their terms run in other processes.

import type { Route } from "../model/assignment.js";
import type { Extent } from "../model/group.js";
import type { Score } from "../model/output.js";
import type { ScoredRollout } from "../model/scored.js";
import type { TermResult } from "../model/term-result.js";
import type { Segments } from "../model/trajectory.js";
import { attemptsIn, NOT_LAST } from "../model/trajectory.js";
import { failed } from "../rewards/result.js";
import { JsonWriter, withRoom } from "../util/json-writer.js";
import { sumOf } from "../util/lists.js";
import { now } from "../util/time.js";
import { callOnce, callWithoutFaulty, type TimedScore } from "./list-calls.js";
import { PendingRollout, type RubricPlan } from "./pending-rollout.js";
import type { ProcessPool } from "./processes/process-pool.js";
import type { Hosted } from "./processes/runtime.js";

/** Throughput is judged over this long, and about this much work is let in ahead. */
const PERIOD_MS = 200;
const LEAST_AHEAD = 32;
const MOST_AHEAD = 4096;

export class Resumer {
  /** Whether any term waits for a group, and whether any cannot do without one. */
  readonly needsGroups: boolean;
  readonly requiresGroups: boolean;
  readonly takesAnyList: boolean;
  readonly #plans: RubricPlan[];
  readonly #processPools: ProcessPool[];
  #out = new JsonWriter();
  #period = { endsAt: 0, finished: 0, finishedBefore: 0 };
  #payloadBytes = 1024;
  #partialShare = 1;

  constructor(plans: RubricPlan[]) {
    const hosted = plans.flatMap((plan) => plan.hosted).filter((found) => found !== undefined);
    const terms = hosted.map(({ term }) => term);
    this.#plans = plans;
    this.needsGroups = plans.some(({ afterGroup }) => afterGroup.includes(true));
    this.requiresGroups = plans.some((_, rubric) => this.groupTerms(rubric).includes(true));
    this.takesAnyList = terms.some(({ takesAnyList }) => takesAnyList);
    this.#processPools = [...new Set(hosted.map(({ processes }) => processes))];
  }

  /** For each of a rubric's terms, whether it cannot do without a whole group. */
  groupTerms(rubric: number): boolean[] {
    const { hosted } = this.#plans[rubric] as RubricPlan;
    return hosted.map((found) => found?.term.scope === "group" && !found.term.takesAnyList);
  }

  /** Enough to keep every process busy, and little enough that stopping never waits for long. */
  get ahead(): number {
    let capacity = 0;
    for (const { kind, calls } of this.#processPools) {
      for (const { size, concurrency } of calls.terms) {
        capacity += kind.role === "serial" ? size * kind.processes : Math.max(size, concurrency);
      }
    }
    const { finished, finishedBefore } = this.#period;
    return Math.max(LEAST_AHEAD, 2 * capacity, Math.min(Math.max(finished, finishedBefore), MOST_AHEAD));
  }

  get batchBytes(): number {
    return Math.ceil((this.ahead * this.#payloadBytes) / 4 / Math.max(this.#partialShare, 1e-3));
  }

  /** Where few rollouts are partial, batches can be as large as if none were. */
  noteBatch(partial: number, rollouts: number): void {
    this.#partialShare += (partial / rollouts - this.#partialShare) * Math.min(rollouts / 256, 1);
  }

  get load(): { processes: number; busySeconds: number; rollouts: number } {
    return {
      processes: sumOf(this.#processPools, ({ kind }) => kind.processes),
      busySeconds: sumOf(this.#processPools, ({ busyMs }) => busyMs) / 1000,
      rollouts: sumOf(this.#processPools, ({ calls }) => calls.pending),
    };
  }

  /** What `done` gets is still partial if a term needs its group. */
  resume(rollout: ScoredRollout, route: Route, arrivedAt: number, done: (rollout: ScoredRollout) => void): void {
    this.#payloadBytes += (rollout.tailSize - this.#payloadBytes) / 16;
    new PendingRollout(rollout, arrivedAt, this.#plans[route.rubric] as RubricPlan, (waited) =>
      done(this.#write(waited, true)),
    ).start();
  }

  /** Unless the members are a whole group, the terms that need one fail. They get each trajectory's last row. */
  async resumeGroup(
    members: readonly ScoredRollout[],
    route: Route,
    extent: Extent,
    segments?: Segments,
  ): Promise<ScoredRollout[]> {
    const plan = this.#plans[route.rubric] as RubricPlan;
    const { rubric, hosted } = plan;
    const pending = members.map((member) => (member.partial ? new PendingRollout(member, now(), plan) : undefined));
    const all = pending.filter((member) => member !== undefined);
    const earlier = segments ? attemptsIn(segments, members.length).flatMap((rows) => rows.slice(0, -1)) : [];
    for (const index of rubric.order) {
      for (const member of earlier.map((at) => pending[at])) {
        if (member && rubric.next(member.scores) === index) member.record(index, NOT_LAST, undefined);
      }
      const due = all.filter(({ scores }) => rubric.next(scores) === index);
      if (due.length > 0) await call(hosted[index] as Hosted, due, index, extent);
    }
    return pending.map((member, at) => (member ? this.#write(member, false) : (members[at] as ScoredRollout)));
  }

  #write({ original, scores, timings, plan }: PendingRollout, beforeGroup: boolean): ScoredRollout {
    this.#out = withRoom(this.#out);
    const rollout =
      beforeGroup && plan.afterGroup.includes(true)
        ? original.withScores(this.#out, scores)
        : original.completed(this.#out, scores as Score[], plan);
    for (let index = 0; index < rollout.terms.length; index++) {
      (rollout.terms[index] as TermResult).timing = timings?.[index] ?? original.terms[index]?.timing;
    }
    this.#countFinished();
    return rollout;
  }

  #countFinished(): void {
    const { endsAt, finished } = this.#period;
    const time = performance.now();
    if (time > endsAt) {
      this.#period = {
        endsAt: time + PERIOD_MS,
        finished: 0,
        finishedBefore: time < endsAt + PERIOD_MS ? finished : 0,
      };
    }
    this.#period.finished++;
  }
}

/** Puts one term's scores into a group's members. */
async function call(hosted: Hosted, members: PendingRollout[], index: number, extent: Extent): Promise<void> {
  const outcomes = await outcomesOf(hosted, members, extent);
  for (const [at, member] of members.entries()) member.record(index, ...(outcomes[at] as TimedScore));
}

async function outcomesOf(hosted: Hosted, members: PendingRollout[], extent: Extent): Promise<TimedScore[]> {
  const { term, processes } = hosted;
  if (term.takesAnyList) return callWithoutFaulty(hosted, members);
  if (term.scope === "group") {
    if (extent === "group") return callOnce(hosted, members);
    return members.map(() => [failed("unavailable", `it scores whole groups, and ${extent.partBecause}`), undefined]);
  }
  const outcomes = members.map(
    ({ original, arrivedAt }) =>
      new Promise<TimedScore>((done) =>
        processes.calls.add(term, { original, arrivedAt, settle: (...outcome) => done(outcome) }),
      ),
  );
  processes.wake();
  return Promise.all(outcomes);
}
