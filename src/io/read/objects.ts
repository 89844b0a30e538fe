// Rollouts that a program already holds. They travel as JSON Lines too, so that there is one path through the workers.
import { Readable } from "node:stream";
import { dematerialize, isObservable, map, materialize, Observable, type ObservableNotification } from "rxjs";
import type { RolloutSource } from "../../model/rollout.js";
import { stringifyExactly } from "../../util/json.js";
import { type Input, streamInput } from "./readers.js";

export function isLive(source: RolloutSource): boolean {
  return isObservable(source) || Symbol.asyncIterator in source;
}

export function objectInput(source: RolloutSource): Input {
  // A stream that fails discards what waits in it. This one ends instead, and the failure follows its last record.
  const failures: unknown[] = [];
  const fail = (error: unknown): void => void failures.push(error);
  const input = streamInput("rollouts", isLive(source), (stop) =>
    isObservable(source) ? pushed(source, fail) : pulled(source, fail, stop),
  );
  return {
    ...input,
    isJsonLines: true,
    async open(stop) {
      const reader = await input.open(stop);
      const read = async (into: Uint8Array): Promise<number> => {
        const length = await reader.read(into);
        if (length === 0 && failures.length > 0) throw failures[0];
        return length;
      };
      return { read, close: () => reader.close() };
    },
  };
}

/** Subscribes to an Observable now and replays it once, so that a hot one loses nothing before it is read. */
export function keepEarly(source: RolloutSource): { records: RolloutSource; release: () => void } {
  if (!isObservable(source)) return { records: source, release: () => {} };
  const early: ObservableNotification<object>[] = [];
  let forward = (notification: ObservableNotification<object>): unknown => early.push(notification);
  const subscription = source.pipe(materialize()).subscribe((notification) => forward(notification));
  const notifications = new Observable<ObservableNotification<object>>((subscriber) => {
    forward = (notification) => subscriber.next(notification);
    for (const notification of early.splice(0)) forward(notification);
    return subscription;
  });
  return { records: notifications.pipe(dematerialize()), release: () => subscription.unsubscribe() };
}

function toLine(record: object): Buffer {
  return Buffer.from(`${stringifyExactly(record)}\n`);
}

function pulled(
  source: AsyncIterable<object> | Iterable<object>,
  fail: (error: unknown) => void,
  stop: AbortSignal,
): Readable {
  async function* lines(): AsyncGenerator<Buffer> {
    try {
      for await (const record of source) {
        yield toLine(record);
        if (stop.aborted) return;
      }
    } catch (error) {
      fail(error);
    }
  }
  return Readable.from(lines(), { objectMode: false });
}

/** An Observable cannot be slowed down, so what it emits early waits in the stream. */
function pushed(source: Observable<object>, fail: (error: unknown) => void): Readable {
  const stream = new Readable({ read() {} });
  const subscription = source.pipe(map(toLine)).subscribe({
    next: (line) => stream.push(line),
    error: (error) => {
      fail(error);
      stream.push(null);
    },
    complete: () => stream.push(null),
  });
  return stream.once("close", () => subscription.unsubscribe());
}
