import type { Groups, Measures, Signal } from "../shape.js";
import { count, counted, percent, portion, shareOf } from "../words.js";
import { graded, type Remark } from "./remark.js";

const MOSTLY_WITHOUT = 0.8;
/** A task with fewer groups says too little to be singled out. */
const LEAST_GROUPS = 10;

export function* signalRemarks({ unscored, right, rewards, groups }: Signal, tasks: Measures[]): Generator<Remark> {
  if (unscored.count > 0) {
    yield {
      id: "unscored",
      severity: graded(shareOf(unscored), 0, 0.05),
      headline: `${portion(unscored, "rollout")} could not be scored`,
      detail: "They are left out of every mean here, and get no advantage.",
      examples: unscored.examples,
    };
  }
  if (right.of > 0 && right.count === 0) {
    yield {
      id: "nothing_right",
      severity: "problem",
      headline: "No rollout is right",
      detail: "Check that the reward suits the format of the answers, and that it reads the right reference.",
      examples: rewards[0]?.examples ?? [],
    };
  }
  if (groups === null) return;
  yield signalRemark(groups);
  if (shareOf(groups.no_signal) >= MOSTLY_WITHOUT) return;
  for (const { task, signal } of tasks) {
    if (signal.groups === null || signal.groups.count < LEAST_GROUPS) continue;
    if (shareOf(signal.groups.no_signal) < MOSTLY_WITHOUT) continue;
    const remark = signalRemark(signal.groups);
    yield {
      ...remark,
      id: "task_without_signal",
      severity: "check",
      headline: `In the task ${task}, ${remark.headline}`,
    };
  }
}

function signalRemark({ count: all, no_signal: without, kinds }: Groups): Remark {
  const share = shareOf(without);
  const severity = graded(share, 0.5, MOSTLY_WITHOUT);
  const [right, wrong, mixed] = [kinds.all_right.count, kinds.all_wrong.count, kinds.mixed.count];
  return {
    id: "no_signal",
    severity,
    headline:
      severity === "fine"
        ? `${percent(1 - share)} of groups give signal`
        : `${percent(share)} of groups give no signal: every advantage is 0`,
    detail:
      kinds.too_few.count === all
        ? "No group has two verdicts. If the rollouts were scored, name their group with --map group=FIELD."
        : `Of ${counted(all, "group")}, ${count(right)} are all right, ${count(wrong)} all wrong and ${count(mixed)} mixed.`,
    examples: without.examples,
  };
}
