import type { Finding, Severity } from "../shape.js";

export const SEVERITIES: Severity[] = ["problem", "check", "fine"];

/** A finding, before it is filed under its question. */
export type Remark = Omit<Finding, "question">;

/** How bad a share is, given where it starts to deserve a look and where it starts to hurt. */
export function graded(share: number, check: number, problem: number): Severity {
  return share >= problem ? "problem" : share > 0 && share >= check ? "check" : "fine";
}
