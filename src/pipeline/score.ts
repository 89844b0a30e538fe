import { defer, mergeMap, Observable, type OperatorFunction, of, type Subscriber, tap } from "rxjs";
import type { Admitted, Scoring } from "../model/events.js";
import type { Pool } from "../workers/threads/pool.js";
import type { Credits } from "./credits.js";

/**
 * Scores batches side by side. Assignments leave in input order, because that order decides who is in which group.
 * Scores follow their assignment whenever they are ready, so a slow rollout delays only its own group.
 */
export function score(scorer: Pick<Pool, "run">, credits: Credits): OperatorFunction<Admitted, Scoring> {
  return (admitted) =>
    defer(() => {
      const queue = new Queue();
      return admitted.pipe(
        mergeMap((input): Observable<Scoring> => {
          if (input.type === "tick" || input.type === "end") return queue.join(of(input));
          if (input.type === "refused") return queue.join(of(input)).pipe(tap({ complete: () => credits.give() }));
          const complete = (): void => {
            input.release();
            credits.give();
          };
          return queue.join(scorer.run(input.lines)).pipe(tap({ complete }));
        }),
      );
    });
}

interface Place {
  subscriber: Subscriber<Scoring>;
  /** What has come ahead of its turn, until the turn is taken. */
  early: Scoring[] | undefined;
  complete: boolean;
}

/** Lets streams through in the order they joined: each waits for the first event of the one before it. */
class Queue {
  readonly #places: Place[] = [];

  join(events: Observable<Scoring>): Observable<Scoring> {
    return new Observable((subscriber) => {
      const place: Place = { subscriber, early: [], complete: false };
      this.#places.push(place);
      return events.subscribe({
        next: (event) => {
          if (place.early === undefined) return subscriber.next(event);
          place.early.push(event);
          this.#advance();
        },
        error: (error) => subscriber.error(error),
        complete: () => {
          place.complete = true;
          if (place.early === undefined) subscriber.complete();
        },
      });
    });
  }

  #advance(): void {
    for (let place = this.#places[0]; place?.early?.length; place = this.#places[0]) {
      const { early, subscriber } = place;
      this.#places.shift();
      place.early = undefined;
      for (const event of early) subscriber.next(event);
      if (place.complete) subscriber.complete();
    }
  }
}
