// Finishes the rollouts that a worker suspended because some of their terms run in other processes.
import type { Extent, Resuming, Route, ScoredRollout, TermResult } from "../core/batch.js";
import { now } from "../core/clock.js";
import { JsonWriter } from "../core/json-writer.js";
import type { RubricSpec } from "../core/plan.js";
import type { Score } from "../core/records.js";
import { scoreLabels } from "../core/row.js";
import { sumOf } from "../core/sum.js";
import { failed } from "../rewards/result.js";
import { Rubric } from "../rewards/rubric.js";
import { finishDraft, rewriteDraft } from "../workers/results.js";
import type { Crew } from "./crew.js";
import type { Hosted } from "./runtime.js";
import { type Course, Suspension } from "./suspension.js";
import { callOnce, callWithoutFaulty, type Outcome } from "./together.js";

const NO_GROUP = failed("unavailable", "it scores whole groups, and this rollout came without its group");
/** Throughput is judged over this long, and about this much work is let in ahead. */
const PERIOD_MS = 200;
const LEAST_AHEAD = 32;
const MOST_AHEAD = 4096;
const SLAB_BYTES = 2 ** 16;

export class Resumer implements Resuming {
  /** Whether any term waits for a group, and whether any cannot do without one. */
  readonly needsGroups: boolean;
  readonly requiresGroups: boolean;
  readonly takesAnyList: boolean;
  readonly #courses: Course[];
  readonly #crews: Crew[];
  #out = new JsonWriter();
  #period = { endsAt: 0, finished: 0, finishedBefore: 0 };
  #payloadBytes = 1024;
  #suspendedShare = 1;

  constructor(rubrics: readonly RubricSpec[], hosted: (Hosted | undefined)[][]) {
    this.#courses = rubrics.map(({ terms }, index) => {
      const [rubric, own] = [new Rubric(terms), hosted[index] ?? []];
      const late = rubric.withDependents(own.map((found) => found?.term.scope === "group"));
      return { rubric, labels: scoreLabels(terms.map(({ name }) => name)), hosted: own, late };
    });
    this.needsGroups = this.#courses.some(({ late }) => late.includes(true));
    const terms = hosted.flat().flatMap((found) => found?.term ?? []);
    this.requiresGroups = terms.some(({ scope, takesAnyList }) => scope === "group" && !takesAnyList);
    this.takesAnyList = terms.some(({ takesAnyList }) => takesAnyList);
    this.#crews = [...new Set(hosted.flat().flatMap((found) => found?.crew ?? []))];
  }

  /** Enough to keep every process busy, and little enough that stopping never waits for long. */
  get ahead(): number {
    let capacity = 0;
    for (const { kind, calls } of this.#crews) {
      for (const { size, concurrency } of calls.terms) {
        capacity += kind.role === "serial" ? size * kind.processes : Math.max(size, concurrency);
      }
    }
    const { finished, finishedBefore } = this.#period;
    return Math.max(LEAST_AHEAD, 2 * capacity, Math.min(Math.max(finished, finishedBefore), MOST_AHEAD));
  }

  get batchBytes(): number {
    return Math.ceil((this.ahead * this.#payloadBytes) / 4 / Math.max(this.#suspendedShare, 1e-3));
  }

  /** Where few rollouts are suspended, batches can be as large as if none were. */
  noteBatch(suspended: number, rollouts: number): void {
    this.#suspendedShare += (suspended / rollouts - this.#suspendedShare) * Math.min(rollouts / 256, 1);
  }

  get load(): { processes: number; busySeconds: number; rollouts: number } {
    return {
      processes: sumOf(this.#crews, ({ kind }) => kind.processes),
      busySeconds: sumOf(this.#crews, ({ busyMs }) => busyMs) / 1000,
      rollouts: sumOf(this.#crews, ({ calls }) => calls.pending),
    };
  }

  resume(rollout: ScoredRollout, route: Route, arrivedAt: number, done: (rollout: ScoredRollout) => void): void {
    this.#payloadBytes += (rollout.end - rollout.gap - this.#payloadBytes) / 16;
    new Suspension(rollout, arrivedAt, this.#courses[route.rubric] as Course, (waited) =>
      done(this.#write(waited, true)),
    ).start();
  }

  async resumeGroup(members: readonly ScoredRollout[], route: Route, extent: Extent): Promise<ScoredRollout[]> {
    const course = this.#courses[route.rubric] as Course;
    const { rubric, hosted, late } = course;
    const suspensions = members.map((member) => (member.suspended ? new Suspension(member, now(), course) : undefined));
    const all = suspensions.filter((member) => member !== undefined);
    for (const index of rubric.order.filter((term) => late[term])) {
      const due = all.filter((member) => !member.fillIn(index));
      if (due.length > 0) await call(hosted[index] as Hosted, due, index, extent);
    }
    return suspensions.map((member, seat) => (member ? this.#write(member, false) : (members[seat] as ScoredRollout)));
  }

  #write({ original, scores, timings, course }: Suspension, beforeGroup: boolean): ScoredRollout {
    // Rows keep views of the writer's memory, so it is never written over.
    if (this.#out.length > SLAB_BYTES) this.#out = new JsonWriter(new DataView(new ArrayBuffer(SLAB_BYTES + 4096)));
    const rollout =
      beforeGroup && course.late.includes(true)
        ? rewriteDraft(this.#out, original, scores)
        : finishDraft(this.#out, original, scores as Score[], course);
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

/** Puts one term's scores into the drafts of a group's members. */
async function call(hosted: Hosted, members: Suspension[], index: number, extent: Extent): Promise<void> {
  const outcomes = await outcomesOf(hosted, members, extent);
  for (const [at, member] of members.entries()) member.record(index, ...(outcomes[at] as Outcome));
}

async function outcomesOf(hosted: Hosted, members: Suspension[], extent: Extent): Promise<Outcome[]> {
  const { term, crew } = hosted;
  if (term.takesAnyList) return callWithoutFaulty(hosted, members);
  if (term.scope === "group")
    return extent === "group" ? callOnce(hosted, members) : members.map(() => [NO_GROUP, undefined]);
  const outcomes = members.map(
    ({ original, arrivedAt }) =>
      new Promise<Outcome>((done) =>
        crew.calls.add(term, { original, arrivedAt, settle: (...outcome) => done(outcome) }),
      ),
  );
  crew.wake();
  return Promise.all(outcomes);
}
