// Calls a function that is given a list, on rollouts that must stay together because it may compare them.

import type { Score } from "../model/output.js";
import type { Timing } from "../model/term-result.js";
import type { CallMember } from "./processes/calls.js";
import type { Hosted } from "./processes/runtime.js";

type Member = Pick<CallMember, "original" | "arrivedAt">;
/** There is no timing if the call failed as a whole. */
export type TimedScore = [score: Score, timing: Timing | undefined];

/** Beyond this, leaving each rollout out in turn would take too long. */
const MOST_LEFT_OUT = 64;

/** Makes one call. Without `limitMs`, it gets the time-out once for each member. */
export function callOnce(
  { term, processes }: Hosted,
  members: readonly Member[],
  limitMs?: number,
): Promise<TimedScore[]> {
  const requests: CallMember[] = [];
  const outcomes = members.map(
    ({ original, arrivedAt }) =>
      new Promise<TimedScore>((done) => requests.push({ original, arrivedAt, settle: (...outcome) => done(outcome) })),
  );
  processes.calls.addGroup(term, requests, limitMs);
  processes.wake();
  return Promise.all(outcomes);
}

/** A fault costs only the rollouts that cause it. The others are scored together without them. */
export async function callWithoutFaulty(hosted: Hosted, members: readonly Member[]): Promise<TimedScore[]> {
  const whole = await callOnce(hosted, members, hosted.term.listLimitMs(members.length));
  const fault = faultOf(whole);
  if (fault === undefined || fault === "bad_result" || members.length === 1) return whole;

  const alone = await Promise.all(members.map((member) => callOnce(hosted, [member])));
  const isFaulty = alone.map((outcomes) => faultOf(outcomes) !== undefined);
  if (isFaulty.includes(false)) {
    const rest = await callOnce(
      hosted,
      members.filter((_, at) => !isFaulty[at]),
    );
    return alone.map(([own], at) => (isFaulty[at] ? own : rest.shift()) as TimedScore);
  }
  // It may be unable to score any rollout alone, as when it divides by their spread.
  for (
    let at = 0;
    fault === "threw" && members.length > 2 && members.length <= MOST_LEFT_OUT && at < members.length;
    at++
  ) {
    const rest = await callOnce(hosted, members.toSpliced(at, 1));
    if (faultOf(rest) === undefined) return rest.toSpliced(at, 0, whole[at] as TimedScore);
  }
  return alone.flat();
}

function faultOf([first]: TimedScore[]): string | undefined {
  const [score, timing] = first ?? [];
  return score?.status === "failed" && timing === undefined ? score.code : undefined;
}
