import type { Route } from "../model/assignment.js";
import type { ScoredRollout } from "../model/scored.js";
import type { Segments } from "../model/trajectory.js";
import { Membership, type OpenGroup } from "./membership.js";

/** Consecutive rollouts of one group, or a marker if there are none. */
export interface Span {
  key: string;
  count: number;
  size: number;
}

/** Rollouts that are all scored, with the route of each. */
export interface AtHand {
  spans: Span[];
  rollouts: ScoredRollout[];
  routes: Route[];
  segments: Segments;
  /** The keys of those that have neither group nor prompt. */
  ungrouped: Set<string>;
}

/** Groups rollouts that are all at hand and scored, by the same rules as a stream. Each has a place in a group. */
export function groupWithin(
  { spans, rollouts, routes, segments }: AtHand,
  size: number | undefined,
  arrivedAt: number,
): { groups: OpenGroup[]; places: [group: number, index: number][] } {
  const never = Number.POSITIVE_INFINITY;
  const membership = new Membership({ size, timeoutMs: never, lateWindowMs: never, maxOpen: never }, () => {});
  membership.arrivedAt = arrivedAt;
  const indexes = new Map<OpenGroup, number>();
  const places: [number, number][] = [];
  for (const span of spans) {
    if (span.count === 0) membership.mark(span.key, span.size);
    for (let left = span.count; left > 0; left--) {
      const at = places.length;
      const [group] = membership.join(span.key, 1, span.size, routes[at] as Route, undefined, segments[at]);
      if (!indexes.has(group)) indexes.set(group, indexes.size);
      const index = group.members.push(rollouts[at] as ScoredRollout) - 1;
      places.push([indexes.get(group) as number, index]);
    }
  }
  membership.closeAll("input_end");
  return { groups: [...indexes.keys()], places };
}
