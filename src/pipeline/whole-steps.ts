// For estimators that need all the groups of a step.

import { defer, type MonoTypeOperatorFunction, reduce } from "rxjs";
import type { Settings } from "../config/settings.js";
import type { CollectedGroup } from "../model/group.js";
import { ConfigError } from "../util/errors.js";
import { sumOf } from "../util/lists.js";

/** Why these settings cannot be used on a source that may never end, if they cannot. */
export function needsWholeSteps({ scalingOfStep, estimatorName }: Settings, source: string): string | undefined {
  if (scalingOfStep === undefined) return undefined;
  return (
    `with these options, the estimator ${estimatorName} needs a whole step, and nothing tells where one ends in ${source}. ` +
    "Give it files, a list in the library, or one /v1/score request for each step"
  );
}

export function refuseWholeSteps(settings: Settings, source: string): void {
  const refusal = needsWholeSteps(settings, source);
  if (refusal !== undefined) throw new ConfigError(refusal);
}

/** Holds all groups until the input ends, since any later record may belong to an earlier step. */
export function untilTheEnd(maxBytes: number): MonoTypeOperatorFunction<CollectedGroup[]> {
  return (collected) =>
    defer(() => {
      let bytes = 0;
      const hold = (held: CollectedGroup[], groups: CollectedGroup[]): CollectedGroup[] => {
        for (const group of groups) {
          bytes += sumOf(group.members, ({ size }) => size);
          held.push(group);
        }
        if (bytes <= maxBytes) return held;
        throw new Error(
          `the estimator needs whole steps, and their rows hold more than ${maxBytes} bytes. Score fewer steps at a ` +
            "time, keep fewer fields, or raise the limit with --set group.max_bytes=N",
        );
      };
      return collected.pipe(reduce(hold, []));
    });
}
