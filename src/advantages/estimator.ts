import type { z } from "zod";
import type { Moments } from "./statistics.js";

/** A group's scored members. Each list has one entry for each of them. */
export interface Members extends Moments {
  rewards: number[];
  /** The field that the estimator's `input` names. */
  inputs(): number[];
  /** The rubric's terms, with null where a term did not apply. */
  terms(): { weight: number; values: (number | null)[] }[];
}

export interface Estimator<Options extends z.ZodObject = z.ZodObject> {
  options: Options;
  /** The path of a number that every rollout must carry. */
  input?: string;
  /** Set when the baseline comes from outside the group, so that flat and lone groups have advantages too. */
  outsideBaseline?: true;
  /** One advantage for each member. Unless `outsideBaseline` is set, there are at least two, and they differ. */
  estimate(members: Members, options: z.output<Options>): number[];
}

export function defineEstimator<Options extends z.ZodObject>(estimator: Estimator<Options>): Estimator<Options> {
  return estimator;
}
