// A group on its way from open to finished.

import { sumOf } from "../util/lists.js";
import type { Route } from "./assignment.js";
import type { ClosedBy } from "./closing.js";
import type { ScoredRollout } from "./scored.js";
import { verdictOf } from "./term-result.js";
import type { Place, Segments } from "./trajectory.js";

export interface Filling {
  /** How many attempts have joined. A trajectory does with its last row. */
  joined: number;
  /** The count that closes it. */
  closesAt: number;
  /** Set if it has timed out. */
  late?: boolean | undefined;
}

/** A group that is closed and whose members are all scored. */
export interface CollectedGroup {
  key: string;
  route: Route;
  closedBy: ClosedBy;
  /** A straggler of a group that timed out. */
  late: boolean;
  members: ScoredRollout[];
  /** Only if a member is part of a trajectory. */
  segments?: Segments | undefined;
  /** Those of its records, if they came with any. */
  idempotencyKeys: string[] | undefined;
  /** Those of its records and its markers, if they are stored. */
  offsets: number[] | undefined;
  /** When its first rollout arrived, and when whatever closed it did. */
  firstAt: number;
  closedAt: number;
}

export interface FinishedGroup extends CollectedGroup {
  flat: boolean;
  mean: number | null;
  std: number | null;
  /** One for each member; absent with the estimator `none`. */
  advantages: number[] | undefined;
  /** For each attempt, the index of the member that stands for it. Absent if each member is an attempt. */
  finals?: number[];
  /** For each member that is part of a trajectory, its place, and the member whose reward it has. */
  places?: ((Place & { final: ScoredRollout }) | undefined)[];
}

/** What a row takes from its group. */
export type Standing = Pick<
  FinishedGroup,
  "members" | "advantages" | "closedBy" | "flat" | "late" | "finals" | "places"
>;

/** A finished group, or without advantages, some rollouts of one group that got only their rewards. */
export type Results = Standing &
  Pick<FinishedGroup, "key" | "route"> & {
    /** It has neither a group nor a prompt, so its name may be that of an unrelated rollout of another request. */
    isAlone?: boolean;
  };

/** The share of a group's verdicts that are right, or NaN if it has none. */
export function passRateOf(group: FinishedGroup): number {
  const verdicts = ofAttempts(group).members.map(({ terms }) => verdictOf(terms[0]));
  return sumOf(verdicts, Number) / sumOf(verdicts, (verdict) => Number(verdict !== null));
}

/** The group with only the last row of each trajectory. */
export function ofAttempts(group: FinishedGroup): Omit<FinishedGroup, "segments" | "finals" | "places"> {
  const { finals, members, advantages } = group;
  if (finals === undefined) return group;
  const atFinals = <Item>(items: Item[]): Item[] => finals.map((index) => items[index] as Item);
  return { ...group, members: atFinals(members), advantages: advantages && atFinals(advantages) };
}

/** Whether some rollouts are a whole group, or else why they are not. */
export type Extent = "group" | { partBecause: string };

export const WITHOUT_GROUP: Extent = { partBecause: "this rollout came without its group" };

/** For rows that are not put together with the rest of their trajectory. */
export function placesAsGiven(segments: Segments, rollouts: ScoredRollout[]): NonNullable<FinishedGroup["places"]> {
  return segments.map((segment, index) => segment && { ...segment, final: rollouts[index] as ScoredRollout });
}
