export const JUDGE_OUTCOMES = ["answered", "shared", "retried", "overflow", "failed"] as const;
export type JudgeOutcome = (typeof JUDGE_OUTCOMES)[number];

/** What became of one request to a judge. */
export interface JudgeEvent {
  term: string;
  outcome: JudgeOutcome;
  /** Of a request that was answered. */
  usage?: { seconds: number; prompt: number; completion: number };
}
