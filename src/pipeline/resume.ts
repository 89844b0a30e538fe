// The stages that wait for terms in other processes. Neither holds a batch's credit, so neither blocks the threads.

import { concatMap, defer, type MonoTypeOperatorFunction, map, mergeAll, mergeMap, Observable, of } from "rxjs";
import { routeAt } from "../model/assignment.js";
import type { Scores, Scoring } from "../model/events.js";
import type { CollectedGroup } from "../model/group.js";
import type { ScoredRollout } from "../model/scored.js";
import { sumOf } from "../util/lists.js";
import type { Resumer } from "../workers/resumer.js";
import type { Credits } from "./credits.js";

interface ResumeOptions {
  resumer: Resumer;
  credits: Credits;
  /** How many rollouts may wait before the input pauses, if that is more than the resumer asks for. */
  leastAhead: number;
}

const MAX_WAITING_BYTES = 64 * 2 ** 20;

/** Gives partial rows their remaining scores, and passes each on as it has them. */
export function resume(options: ResumeOptions): MonoTypeOperatorFunction<Scoring> {
  return (events) =>
    defer(() => {
      const backlog = new Backlog(options);
      return events.pipe(
        mergeMap((event) => {
          if (event.type !== "scores" || event.rollouts.length === 0) return of(event);
          const partial = sumOf(event.rollouts, (rollout) => Number(rollout.partial));
          options.resumer.noteBatch(partial, event.rollouts.length);
          return partial > 0 ? resumed(event, options.resumer, backlog) : of(event);
        }),
      );
    });
}

/** Runs the terms that need a whole group. `ordered` keeps the groups in the order that they came. */
export function resumeGroups(
  scoreGroup: (group: CollectedGroup) => Promise<ScoredRollout[]>,
  options: ResumeOptions & { ordered: boolean },
): MonoTypeOperatorFunction<CollectedGroup[]> {
  return (collected) =>
    defer(() => {
      const backlog = new Backlog(options);
      const start = (group: CollectedGroup) => {
        backlog.add(group.members);
        return { group, scoring: scoreGroup(group) };
      };
      const pass = async ({ group, scoring }: ReturnType<typeof start>): Promise<CollectedGroup[]> => {
        const members = await scoring;
        backlog.remove(group.members);
        return [{ ...group, members }];
      };
      return collected.pipe(mergeAll(), map(start), options.ordered ? concatMap(pass) : mergeMap(pass));
    });
}

function resumed({ assignment, from, rollouts }: Scores, resumer: Resumer, backlog: Backlog): Observable<Scoring> {
  return new Observable((subscriber) => {
    const results = [...rollouts];
    let ready: number[] = [];
    let left = rollouts.length;
    const flush = (): void => {
      const indexes = ready.sort((a, b) => a - b);
      ready = [];
      left -= indexes.length;
      backlog.remove(indexes.map((index) => rollouts[index] as ScoredRollout));
      for (let start = 0, end = 1; start < indexes.length; start = end++) {
        const first = indexes[start] as number;
        while (indexes[end] === first + end - start) end++;
        subscriber.next({
          type: "scores",
          assignment,
          from: from + first,
          rollouts: results.slice(first, first + end - start),
        });
      }
      if (left === 0) subscriber.complete();
    };
    backlog.add(rollouts);
    for (const [index, rollout] of rollouts.entries()) {
      const done = (result: ScoredRollout): void => {
        results[index] = result;
        // Replies come many at a time, and go on together.
        if (ready.push(index) === 1) queueMicrotask(flush);
      };
      const route = routeAt(assignment, from + index);
      if (rollout.partial) resumer.resume(rollout, route, assignment.arrivedAt, done);
      else done(rollout);
    }
  });
}

/** Pauses the input while too much waits. */
class Backlog {
  readonly #options: ResumeOptions;
  #count = 0;
  #bytes = 0;

  constructor(options: ResumeOptions) {
    this.#options = options;
  }

  add(rollouts: readonly ScoredRollout[], sign = 1): void {
    const { resumer, credits, leastAhead } = this.#options;
    this.#count += sign * rollouts.length;
    this.#bytes += sign * sumOf(rollouts, ({ size }) => size);
    credits.holdWhile(this, this.#count > Math.max(resumer.ahead, leastAhead) || this.#bytes > MAX_WAITING_BYTES);
  }

  remove(rollouts: readonly ScoredRollout[]): void {
    this.add(rollouts, -1);
  }
}
