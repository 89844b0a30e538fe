export const CLOSINGS = ["size", "marker", "timeout", "input_end", "shutdown"] as const;
export type ClosedBy = (typeof CLOSINGS)[number];
