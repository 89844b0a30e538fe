import type { Observable } from "rxjs";
import { Condition } from "../util/condition.js";

/** Items that the consumer has not asked for yet. Past this many, the producer is held. */
const MAX_UNREAD = 1024;

/** Reads an Observable at the consumer's pace. `hold` pauses whatever feeds it, and returns the way to resume. */
export async function* pull<Item>(items: Observable<Item>, hold: () => () => void): AsyncGenerator<Item, void> {
  let unread: Item[] = [];
  let ending: { error?: unknown } | undefined;
  let resume: (() => void) | undefined;
  const changed = new Condition();
  const end = (how: { error?: unknown }): void => {
    ending = how;
    changed.notify();
  };
  const subscription = items.subscribe({
    next: (item) => {
      if (unread.push(item) > MAX_UNREAD) resume ??= hold();
      changed.notify();
    },
    error: (error) => end({ error }),
    complete: () => end({}),
  });
  try {
    while (unread.length > 0 || ending === undefined) {
      if (unread.length === 0) await changed.next();
      const taken = unread;
      unread = [];
      resume?.();
      resume = undefined;
      yield* taken;
    }
    if ("error" in ending) throw ending.error;
  } finally {
    subscription.unsubscribe();
    resume?.();
  }
}
