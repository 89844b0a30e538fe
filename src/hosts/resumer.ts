// Finishes the rollouts that a worker suspended because some of their terms run in other processes.
import type { Resuming, Route, ScoredRollout, Timing } from "../core/batch.js";
import { now } from "../core/clock.js";
import { bytesOf, JsonWriter } from "../core/json-writer.js";
import type { RubricSpec } from "../core/plan.js";
import type { Score } from "../core/records.js";
import { scoreLabels } from "../core/row.js";
import { failed } from "../rewards/result.js";
import { Rubric } from "../rewards/rubric.js";
import { type Draft, readDraft, writeDraft, writeResult } from "../workers/results.js";
import type { Request } from "./calls.js";
import type { Lane } from "./lane.js";
import type { Hosted } from "./runtime.js";

interface Course {
  rubric: Rubric;
  labels: DataView[];
  hosted: (Hosted | undefined)[];
  /** The terms that need the whole group, or depend on one that does. */
  late: boolean[];
}

const NO_GROUP = failed("unavailable", "it scores whole groups, and this rollout came without its group");
/** Throughput is judged over this long, and about this much work is let in ahead. */
const PERIOD_MS = 500;
const LEAST_AHEAD = 32;
const MOST_AHEAD = 16_384;
const SLAB_BYTES = 2 ** 16;

/** One suspended rollout. It waits for one term at a time. */
class Suspension implements Request {
  readonly payload: Uint8Array;
  readonly arrivedAt: number;
  readonly original: ScoredRollout;
  readonly draft: Draft;
  readonly timings: (Timing | undefined)[];
  /** How far along its rubric's order it is. */
  at = 0;
  settle: Request["settle"] = () => {};

  constructor(original: ScoredRollout, arrivedAt: number) {
    this.payload = bytesOf(original.bytes, original.gap, original.end);
    this.arrivedAt = arrivedAt;
    this.original = original;
    this.draft = readDraft(original);
    this.timings = original.terms.map(({ timing }) => timing);
  }
}

export class Resumer implements Resuming {
  readonly needsGroups: boolean;
  readonly #courses: Course[];
  readonly #lanes: Lane[];
  #out = new JsonWriter();
  #period = { endsAt: 0, finished: 0, finishedBefore: 0 };
  #payloadBytes = 1024;

  constructor(rubrics: readonly RubricSpec[], hosted: (Hosted | undefined)[][]) {
    this.#courses = rubrics.map(({ terms }, index) => {
      const [rubric, own] = [new Rubric(terms), hosted[index] ?? []];
      const late = rubric.withDependents(own.map((found) => found?.term.scope === "group"));
      return { rubric, labels: scoreLabels(terms.map(({ name }) => name)), hosted: own, late };
    });
    this.needsGroups = this.#courses.some(({ late }) => late.includes(true));
    this.#lanes = [...new Set(hosted.flat().flatMap((found) => found?.lane ?? []))];
  }

  /** Enough to keep every process busy, and little enough that stopping never waits for long. */
  get ahead(): number {
    let capacity = 0;
    for (const { kind, calls } of this.#lanes) {
      for (const { size, concurrency } of calls.terms) {
        capacity += kind.role === "serial" ? size * kind.processes : Math.max(size, concurrency);
      }
    }
    const { finished, finishedBefore } = this.#period;
    return Math.max(LEAST_AHEAD, 2 * capacity, Math.min(Math.max(finished, finishedBefore), MOST_AHEAD));
  }

  get batchBytes(): number {
    return Math.ceil((this.ahead * this.#payloadBytes) / 4);
  }

  get load(): { processes: number; busySeconds: number; rollouts: number } {
    const total = (read: (lane: Lane) => number): number => this.#lanes.reduce((sum, lane) => sum + read(lane), 0);
    return {
      processes: total(({ kind }) => kind.processes),
      busySeconds: total(({ busyMs }) => busyMs) / 1000,
      rollouts: total(({ calls }) => calls.pending),
    };
  }

  resume(rollout: ScoredRollout, route: Route, arrivedAt: number, done: (rollout: ScoredRollout) => void): void {
    const course = this.#courses[route.rubric] as Course;
    const { rubric, hosted, late } = course;
    const waiting = new Suspension(rollout, arrivedAt);
    const { scores } = waiting.draft;
    const advance = (): void => {
      for (; waiting.at < rubric.order.length; waiting.at++) {
        const index = rubric.order[waiting.at] as number;
        if (late[index]) continue;
        const known = rubric.unmet(index, scores) ?? scores[index];
        if (known === null || known === undefined) {
          const { term, lane } = hosted[index] as Hosted;
          lane.calls.add(term, waiting);
          lane.wake();
          return;
        }
        rubric.record(index, known, scores);
      }
      done(this.#write(waiting, course, late.includes(true)));
    };
    waiting.settle = (score, timing) => {
      const index = rubric.order[waiting.at] as number;
      scores[index] = score;
      waiting.timings[index] = timing;
      advance();
    };
    this.#payloadBytes += (waiting.payload.length - this.#payloadBytes) / 16;
    advance();
  }

  async resumeGroup(members: readonly ScoredRollout[], route: Route, whole: boolean): Promise<ScoredRollout[]> {
    const course = this.#courses[route.rubric] as Course;
    const { rubric, hosted, late } = course;
    const closedAt = now();
    const suspensions = members.map((member) => (member.suspended ? new Suspension(member, closedAt) : undefined));
    const all = suspensions.filter((member) => member !== undefined);
    for (const index of rubric.order.filter((term) => late[term])) {
      for (const { draft } of all)
        draft.scores[index] = rubric.unmet(index, draft.scores) ?? (draft.scores[index] as Score);
      const due = all.filter(({ draft }) => draft.scores[index] === null);
      if (due.length > 0) await call(hosted[index] as Hosted, due, index, whole);
      for (const { draft } of all) rubric.record(index, draft.scores[index] as Score, draft.scores);
    }
    return suspensions.map((member, seat) =>
      member ? this.#write(member, course, false) : (members[seat] as ScoredRollout),
    );
  }

  #write({ original, draft, timings, payload }: Suspension, { rubric, labels }: Course, again: boolean): ScoredRollout {
    // Rows keep views of the writer's memory, so it is never written over.
    if (this.#out.length > SLAB_BYTES) this.#out = new JsonWriter(new DataView(new ArrayBuffer(SLAB_BYTES + 4096)));
    const rollout = again
      ? writeDraft(this.#out, draft, payload, original)
      : writeResult(this.#out, draft, rubric, labels, original);
    for (const [index, term] of rollout.terms.entries()) term.timing = timings[index];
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
function call({ term, lane }: Hosted, members: Suspension[], index: number, whole: boolean): Promise<unknown> {
  const settled = members.map(
    (member) =>
      new Promise<void>((resolve) => {
        member.settle = (score, timing) => {
          member.draft.scores[index] = score;
          member.timings[index] = timing;
          resolve();
        };
      }),
  );
  if (term.scope !== "group") for (const member of members) lane.calls.add(term, member);
  else if (whole) lane.calls.addGroup(term, members);
  else for (const member of members) member.settle(NO_GROUP, undefined);
  lane.wake();
  return Promise.all(settled);
}
