import type { Route } from "../model/assignment.js";
import type { CollectedGroup } from "../model/group.js";
import type { ScoredRollout } from "../model/scored.js";
import { Membership, type OpenGroup } from "./membership.js";

/** Consecutive rollouts of one group, or a marker if there are none. */
export interface Span {
  key: string;
  count: number;
  size: number;
}

export interface Grouping {
  groups: CollectedGroup[];
  /** For each rollout, the index of its group and its seat there. */
  seats: [group: number, seat: number][];
}

/** Groups rollouts that are all at hand and scored, by the same rules as a stream. */
export function groupWithin(
  { spans, rollouts, routes }: { spans: Span[]; rollouts: ScoredRollout[]; routes: Route[] },
  size: number | undefined,
  arrivedAt: number,
): Grouping {
  const never = Number.POSITIVE_INFINITY;
  const membership = new Membership({ size, timeoutMs: never, lateWindowMs: never, maxOpen: never }, () => {});
  membership.arrivedAt = arrivedAt;
  const indexes = new Map<OpenGroup, number>();
  const seats: Grouping["seats"] = [];
  for (const span of spans) {
    if (span.count === 0) membership.mark(span.key, span.size);
    for (let left = span.count; left > 0; left--) {
      const [group] = membership.join(span.key, 1, span.size, routes[seats.length] as Route);
      if (!indexes.has(group)) indexes.set(group, indexes.size);
      const seat = group.members.push(rollouts[seats.length] as ScoredRollout) - 1;
      seats.push([indexes.get(group) as number, seat]);
    }
  }
  membership.closeAll("input_end");
  return { groups: [...indexes.keys()], seats };
}
