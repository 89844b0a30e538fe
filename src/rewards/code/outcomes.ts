// Counts a program's tests, and says how it failed.

import type { Finding, Limits, Ran } from "../../sandbox/protocol.js";
import { explainStop } from "../../sandbox/settings.js";
import type { TestCounts } from "./language.js";
import { lastLine } from "./sandboxed.js";
export function record(tally: TestCounts, index: number, failure: string | undefined): void {
  if (failure === undefined) tally.passed++;
  else tally.failure ??= tally.total > 1 ? `${failure} (test ${index + 1} of ${tally.total})` : failure;
}

export function explainEnd({ stopped, status, errors, report }: Ran, limits: Limits): string {
  if (stopped) return explainStop(stopped, limits);
  const [outcome, how] = report.at(-1) as Finding;
  if (outcome === "broke" && how !== "exited") return `error: the program ${how}`;
  if (status > 0 && errors.trim() !== "") return explainError(lastLine(errors));
  return `error: the program ended ${status < 0 ? `by signal ${-status}` : `with status ${status}`}`;
}

export function explainError(message: string): string {
  return `${message.startsWith("MemoryError") ? "memory" : "error"}: ${message}`;
}
