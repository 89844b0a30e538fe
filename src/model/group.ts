// A group on its way from open to finished.

import type { Route } from "./assignment.js";
import type { ClosedBy } from "./closing.js";
import type { ScoredRollout } from "./scored.js";

export interface Filling {
  /** How many have joined. */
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
}

/** Whether some rollouts are a whole group, or else why they are not. */
export type Extent = "group" | { partBecause: string };

export const WITHOUT_GROUP: Extent = { partBecause: "this rollout came without its group" };
