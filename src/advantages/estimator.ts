import type { z } from "zod";
import type { Moments } from "./statistics.js";

/** One row of a trajectory. */
export interface Turn {
  reward: number | undefined;
  /** Equal for rows whose agent saw the same. */
  state: string | undefined;
}

/** What is subtracted from a value, and what it is then divided by. */
export interface Scaling {
  mean: number;
  deviation: number;
}

/** The input that is the sum over a trajectory's rows. */
export const TOKENS = "completion_tokens";

/** A group's scored attempts. Each list has one entry for each of them. */
export interface Members extends Moments {
  rewards: number[];
  /** The field that the estimator's `input` names. */
  inputs(): number[];
  /** The rubric's terms, with null where a term did not apply. */
  terms(): { weight: number; values: (number | null)[] }[];
  /** Each attempt's rows, in order. */
  turns(): Turn[][];
}

export interface Estimator<Options extends z.ZodObject = z.ZodObject> {
  options: Options;
  /** The path of a number that every rollout must carry. */
  input?: string;
  /** Set when flat and lone groups have advantages too, as when the baseline comes from outside the group. */
  outsideBaseline?: true;
  /** One advantage for each member. Unless `outsideBaseline` is set, there are at least two, and they differ. */
  estimate(members: Members, options: z.output<Options>): number[];
  /** Under options that need a whole step, gives the way to find how that step's estimates are scaled. */
  overStep?(options: z.output<Options>): ((groups: Members[]) => Scaling) | undefined;
  /** What each of an attempt's turns adds to its advantage. */
  byTurn?(members: Members, options: z.output<Options>): number[][];
}

export function defineEstimator<Options extends z.ZodObject>(estimator: Estimator<Options>): Estimator<Options> {
  return estimator;
}
