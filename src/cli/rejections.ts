import { rejectionWriter } from "../io/write/output.js";
import type { Sink } from "../io/write/sink.js";
import type { Rejection } from "../model/rejection.js";
import { type Log, occasionally } from "../util/log.js";

const MAX_LOGGED_REJECTIONS = 20;

/** Logs rejected input, and saves it if there is a sink for it. */
export function rejectionReporter(log: Log, rejects: Sink | undefined): (rejection: Rejection) => void {
  const save = rejects && rejectionWriter(rejects);
  let count = 0;
  const isDue = occasionally(MAX_LOGGED_REJECTIONS);
  return (rejection) => {
    save?.(rejection);
    if (rejection.continues || !isDue()) return;
    log.warn(`${rejection.file}, line ${rejection.line}: ${rejection.reason}`);
    if (++count === MAX_LOGGED_REJECTIONS)
      log.warn("further rejections are counted, but few are shown; --rejects FILE saves all");
  };
}
