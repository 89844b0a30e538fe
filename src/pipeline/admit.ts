import { asyncScheduler, interval, Observable, type SchedulerLike, type Subscriber } from "rxjs";
import type { Batch, Refused } from "../model/batch.js";
import type { Admitted } from "../model/events.js";
import type { Credits } from "./credits.js";

export interface AdmitOptions {
  credits: Credits;
  /** How often to tell the time while the source is silent. Without it the input clock stands still, as for files. */
  tickMs?: number | undefined;
  /** Whether the source is turning its producers away, which stops the clock too. */
  pushingBack?: (() => boolean) | undefined;
  /** Hears when the source is made to wait, and when it no longer is. */
  onPause?: (paused: boolean) => void;
  scheduler?: SchedulerLike;
}

/**
 * Pulls from a source one credit at a time. Time travels in the stream, in order with the batches, so a group cannot
 * time out while its members wait in a queue or in the producer's pipe.
 */
export function admit(source: AsyncIterable<Batch | Refused>, options: AdmitOptions): Observable<Admitted> {
  return new Observable((subscriber) => {
    void pump(source[Symbol.asyncIterator](), subscriber, options);
    return () => {
      options.credits.close();
      options.onPause?.(false);
    };
  });
}

async function pump(
  batches: AsyncIterator<Batch | Refused>,
  subscriber: Subscriber<Admitted>,
  { credits, tickMs, pushingBack, onPause, scheduler = asyncScheduler }: AdmitOptions,
): Promise<void> {
  let waited = 0;
  let waitingSince: number | undefined;
  const tick = (): void => {
    if (tickMs === undefined || waitingSince === undefined) return;
    const now = scheduler.now();
    // A late tick means that this process was suspended or busy, which is no fault of the source.
    if (!pushingBack?.()) waited += Math.min(Math.max(now - waitingSince, 0), 2 * tickMs);
    waitingSince = now;
    subscriber.next({ type: "tick", time: waited });
  };
  const ticking = tickMs === undefined ? undefined : interval(tickMs, scheduler).subscribe(tick);
  subscriber.add(ticking);

  try {
    while (!subscriber.closed) {
      onPause?.(true);
      await credits.take();
      onPause?.(false);
      waitingSince = scheduler.now();
      const next = await batches.next();
      if (next.done) break;
      tick();
      waitingSince = undefined;
      subscriber.next(next.value);
    }
    subscriber.next({ type: "end", closedBy: credits.closed.aborted ? "shutdown" : "input_end" });
  } catch (error) {
    subscriber.next({ type: "end", closedBy: "shutdown", error });
  }
  subscriber.complete();
  await batches.return?.().catch(() => {});
}
