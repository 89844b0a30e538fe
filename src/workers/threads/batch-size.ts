import { sizeOf } from "../../model/batch.js";
import type { BatchInFlight } from "./job.js";

const LEAST_BYTES = 512;
const MOST_BYTES = 2 ** 20;
/** Long enough to hide the cost of crossing threads, short enough that stopping never waits for much. */
const TARGET_MS = 50;

/** How much input to put in a batch, following how fast the rewards turn out to be. */
export class BatchSize {
  bytes = 4096;

  record({ lines, assignment }: BatchInFlight, scored: number, elapsedMs: number): void {
    const share = assignment === undefined || assignment.count === 0 ? 1 : scored / assignment.count;
    const ideal = (sizeOf(lines) * share * TARGET_MS) / Math.max(elapsedMs, 0.01);
    // A quick job says nothing against a larger size: small ones are mostly overhead.
    const next =
      elapsedMs < TARGET_MS ? Math.max(this.bytes, Math.min(ideal, 2 * this.bytes)) : Math.max(ideal, this.bytes / 2);
    this.bytes = Math.round(Math.min(Math.max(next, LEAST_BYTES), MOST_BYTES));
  }
}
