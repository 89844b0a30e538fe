import { concatMap, defer, type MonoTypeOperatorFunction } from "rxjs";
import type { Placement, Scores, Scoring } from "../core/batch.js";

/** A placement with some spans left out. */
interface Sifted {
  placement: Placement;
  /** For each rollout of the original, its index in this one, or -1. */
  indexOf: Int32Array;
  unseen: number;
}

/** Takes spans out of the stream, and their scores with them. `keeps` gives a verdict for each span of a placement. */
export function sift(keeps: (placement: Placement) => boolean[]): MonoTypeOperatorFunction<Scoring> {
  return (events) =>
    defer(() => {
      const changed = new Map<Placement, Sifted>();
      const pass = (event: Scoring): Scoring[] => {
        if (event.type === "placed") {
          const kept = keeps(event.placement);
          if (!kept.includes(false)) return [event];
          const sifted = without(event.placement, kept);
          if (sifted.unseen > 0) changed.set(event.placement, sifted);
          return [{ type: "placed", placement: sifted.placement }];
        }
        const sifted = event.type === "scores" ? changed.get(event.placement) : undefined;
        if (event.type !== "scores" || sifted === undefined) return [event];
        sifted.unseen -= event.rollouts.length;
        if (sifted.unseen === 0) changed.delete(event.placement);
        return remaining(event, sifted);
      };
      return events.pipe(concatMap(pass));
    });
}

function without(original: Placement, kept: boolean[]): Sifted {
  const { spans, records } = original;
  const indexOf = new Int32Array(original.count).fill(-1);
  let [at, count] = [0, 0];
  for (const [span, length] of spans.counts.entries()) {
    for (const end = at + length; at < end; at++) if (kept[span]) indexOf[at] = count++;
  }
  const ofSpans = <Item>(column: Item[]): Item[] => column.filter((_, span) => kept[span]);
  const ofRollouts = (column: Int32Array): Int32Array => column.filter((_, index) => indexOf[index] !== -1);
  const placement: Placement = {
    ...original,
    count,
    spans: { keys: ofSpans(spans.keys), counts: ofSpans(spans.counts), sizes: ofSpans(spans.sizes) },
    records: records && {
      lines: ofSpans(records.lines),
      receipts: ofSpans(records.receipts),
      fingerprints: ofSpans(records.fingerprints),
      tickets: records.tickets && ofSpans(records.tickets),
    },
    routeOf: ofRollouts(original.routeOf),
    lineOf: ofRollouts(original.lineOf),
  };
  return { placement, indexOf, unseen: original.count };
}

function remaining({ from, rollouts }: Scores, { placement, indexOf }: Sifted): Scores[] {
  const indexes = indexOf.subarray(from, from + rollouts.length);
  const first = indexes.find((index) => index !== -1);
  if (first === undefined) return [];
  return [{ type: "scores", placement, from: first, rollouts: rollouts.filter((_, at) => indexes[at] !== -1) }];
}
