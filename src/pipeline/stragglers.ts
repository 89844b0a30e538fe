// What a group that timed out still expects, so that its stragglers are not taken for the next sampling.

import type { Segment } from "../model/trajectory.js";
import { Trajectories } from "./trajectories.js";
export interface Absent {
  /** How many attempts have begun, and how many were expected when the group timed out. */
  joined: number;
  closesAt: number;
  since: number;
  trajectories?: Trajectories | undefined;
  /** Set if it closed with its step file. Only that file can have its stragglers. */
  file?: number;
}

/** Counts the rollout, unless it belongs to the next sampling. */
export function takeStraggler(absent: Absent, segment: Segment | undefined): boolean {
  if (segment === undefined || !absent.trajectories?.awaits(segment)) {
    if (absent.joined >= absent.closesAt) return false;
    absent.joined++;
  }
  if (segment !== undefined) {
    absent.trajectories ??= new Trajectories();
    absent.trajectories.add(segment);
  }
  return true;
}
