import { concatMap, defer, type MonoTypeOperatorFunction } from "rxjs";
import type { GroupAssignment } from "../model/assignment.js";
import type { Scores, Scoring } from "../model/events.js";

/** An assignment with some spans left out. */
interface Sifted {
  assignment: GroupAssignment;
  /** For each rollout of the original, its index in this one, or -1. */
  indexOf: Int32Array;
  unseen: number;
}

/** Takes spans out of the stream, and their scores with them. `keeps` gives a verdict for each span of an assignment. */
export function sift(keeps: (assignment: GroupAssignment) => boolean[]): MonoTypeOperatorFunction<Scoring> {
  return (events) =>
    defer(() => {
      const changed = new Map<GroupAssignment, Sifted>();
      const pass = (event: Scoring): Scoring[] => {
        if (event.type === "assigned") {
          const kept = keeps(event.assignment);
          if (!kept.includes(false)) return [event];
          const sifted = without(event.assignment, kept);
          if (sifted.unseen > 0) changed.set(event.assignment, sifted);
          return [{ type: "assigned", assignment: sifted.assignment }];
        }
        const sifted = event.type === "scores" ? changed.get(event.assignment) : undefined;
        if (event.type !== "scores" || sifted === undefined) return [event];
        sifted.unseen -= event.rollouts.length;
        if (sifted.unseen === 0) changed.delete(event.assignment);
        return remaining(event, sifted);
      };
      return events.pipe(concatMap(pass));
    });
}

function without(original: GroupAssignment, kept: boolean[]): Sifted {
  const { spans, records } = original;
  const indexOf = new Int32Array(original.count).fill(-1);
  let [at, count] = [0, 0];
  for (const [span, length] of spans.counts.entries()) {
    for (const end = at + length; at < end; at++) if (kept[span]) indexOf[at] = count++;
  }
  const ofSpans = <Item>(column: Item[]): Item[] => column.filter((_, span) => kept[span]);
  const ofRollouts = (column: Int32Array): Int32Array => column.filter((_, index) => indexOf[index] !== -1);
  const assignment: GroupAssignment = {
    ...original,
    count,
    spans: { keys: ofSpans(spans.keys), counts: ofSpans(spans.counts), sizes: ofSpans(spans.sizes) },
    records: records && {
      lines: ofSpans(records.lines),
      idempotencyKeys: ofSpans(records.idempotencyKeys),
      fingerprints: ofSpans(records.fingerprints),
      offsets: records.offsets && ofSpans(records.offsets),
    },
    routeOf: ofRollouts(original.routeOf),
    lineOf: ofRollouts(original.lineOf),
    segments: original.segments && Array.from(original.segments).filter((_, index) => indexOf[index] !== -1),
  };
  return { assignment, indexOf, unseen: original.count };
}

function remaining({ from, rollouts }: Scores, { assignment, indexOf }: Sifted): Scores[] {
  const indexes = indexOf.subarray(from, from + rollouts.length);
  const first = indexes.find((index) => index !== -1);
  if (first === undefined) return [];
  return [{ type: "scores", assignment, from: first, rollouts: rollouts.filter((_, at) => indexes[at] !== -1) }];
}
