// One attempt that spans several rows.

import type { Score } from "./output.js";

export const NOT_LAST: Score = { status: "skipped", explanation: "a later row ends this trajectory" };

/** What a row says of its place in a trajectory. */
export interface Segment {
  trajectory: string;
  /** Counted from 0. */
  turn: number | undefined;
  last: boolean | undefined;
  /** This action's reward, and a hash of what the agent saw before it. */
  turnReward: number | undefined;
  state: string | undefined;
}

/** One for each of some rollouts. A rollout that is a whole attempt has none. */
export type Segments = (Segment | undefined)[];

/** What a row's output says of its place. */
export type Place = Pick<Segment, "trajectory" | "turn" | "last">;

/** Whether a row is known, on its own, to stand for its attempt. */
export function isFinal(segment: Segment | undefined): boolean {
  return segment === undefined || segment.last === true;
}

/** The indexes of each attempt's rows, in the order of its turns. */
export function attemptsIn(segments: Segments, count: number): number[][] {
  const byName = new Map<string | number, number[]>();
  const turns: number[] = [];
  for (let index = 0; index < count; index++) {
    const name = segments[index]?.trajectory ?? index;
    const rows = byName.get(name) ?? [];
    byName.set(name, rows);
    turns[index] = segments[index]?.turn ?? rows.length;
    rows.push(index);
  }
  const ends = (index: number): number => Number(isFinal(segments[index]));
  const inOrder = (a: number, b: number): number => ends(a) - ends(b) || (turns[a] as number) - (turns[b] as number);
  return [...byName.values()].map((rows) => rows.sort(inOrder));
}

export function lastOf(rows: readonly number[]): number {
  return rows[rows.length - 1] as number;
}
