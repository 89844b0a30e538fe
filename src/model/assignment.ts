// Which group each rollout of a batch belongs to.

import type { StepFile } from "./batch.js";
import type { Rejection } from "./rejection.js";
import type { Segments } from "./trajectory.js";

/** A task as the input names it, and the index of its rubric. */
export interface Route {
  task: string | undefined;
  rubric: number;
}

/**
 * Where a batch's rollouts belong, known as soon as it is parsed. It is in columns, which cross threads several times
 * faster than objects. A span is consecutive rollouts of one group; a span of none is a marker.
 */
export interface GroupAssignment {
  count: number;
  spans: {
    /** The group's identity. */
    keys: string[];
    counts: number[];
    /** The size that the input states for the group, else `NO_SIZE`. */
    sizes: number[];
  };
  records?: SpanRecords | undefined;
  routes: Route[];
  /** For each rollout, its index in `routes`. */
  routeOf: Int32Array;
  /** For each rollout, its line within the batch. */
  lineOf: Int32Array;
  /** Only if a rollout is part of a trajectory. */
  segments?: Segments | undefined;
  rejections: Rejection[];
  /** The aliases that fields were read from, as `reference=ground_truth`. */
  aliases: string[];
  /** A field that has set problems with the same text apart. */
  distinguishedBy?: string | undefined;
  /** Rollouts with neither group nor prompt. */
  ungrouped: number;
  /** Rollouts that the references file does not have. */
  unjoined: number;
  file?: string;
  stepFile?: StepFile | undefined;
  /** That of its last record. */
  step: number | undefined;
  arrivedAt: number;
}

/** In a batch of requests, no span crosses records. These columns tell of each span's record. */
export interface SpanRecords {
  lines: number[];
  /** Only in uploads: a hash of the group's identity and the id, or "" for a record without an id of its own. */
  idempotencyKeys: string[];
  /** Only in uploads: a hash of the content. */
  fingerprints: number[];
  /** Only in uploads: the spans whose record is not known to end its trajectory. */
  earlier?: Set<number> | undefined;
  /** Only in requests for rewards: the spans whose record has neither group nor prompt. */
  ungrouped?: Set<number> | undefined;
  /** Only in stored uploads: what the journal knows the record by. */
  offsets?: number[] | undefined;
}

export const NO_SIZE = -1;

/** The route of a batch's rollout. */
export function routeAt({ routes, routeOf }: GroupAssignment, index: number): Route {
  return routes[routeOf[index] as number] as Route;
}
