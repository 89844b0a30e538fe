import type { Log } from "../core/log.js";
import type { Rejection } from "../core/records.js";
import { rejectionWriter } from "../io/output.js";
import type { Sink } from "../io/sink.js";

const MAX_LOGGED_REJECTIONS = 20;

/** Logs rejected input, and saves it if there is a sink for it. */
export function rejectionReporter(log: Log, rejects: Sink | undefined): (rejection: Rejection) => void {
  const save = rejects && rejectionWriter(rejects);
  let count = 0;
  let loggedAt = 0;
  return (rejection) => {
    save?.(rejection);
    if (rejection.continues) return;
    // After the first few, one a second: enough to notice a new fault days into a run.
    if (++count > MAX_LOGGED_REJECTIONS && performance.now() - loggedAt < 1000) return;
    loggedAt = performance.now();
    log.warn(`${rejection.file}, line ${rejection.line}: ${rejection.reason}`);
    if (count === MAX_LOGGED_REJECTIONS)
      log.warn("further rejections are counted, but few are shown; --rejects FILE saves all");
  };
}
