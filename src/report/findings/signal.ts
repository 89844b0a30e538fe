import type { Groups, Measures, Signal } from "../shape.js";
import { count, counted, percent, portion, shareOf } from "../words.js";
import { graded, type Remark } from "./remark.js";

const MOSTLY_FLAT = 0.8;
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
  yield flatRemark(groups);
  if (shareOf(groups.flat) >= MOSTLY_FLAT) return;
  for (const { task, signal } of tasks) {
    if (signal.groups === null || signal.groups.flat.of < LEAST_GROUPS) continue;
    if (shareOf(signal.groups.flat) < MOSTLY_FLAT) continue;
    const remark = flatRemark(signal.groups);
    yield { ...remark, id: "flat_task", severity: "check", headline: `In the task ${task}, ${remark.headline}` };
  }
}

function flatRemark({ count: all, flat, kinds }: Groups): Remark {
  if (flat.of === 0) {
    return {
      id: "no_groups",
      severity: "problem",
      headline: "No group has two scored rollouts to compare",
      detail: "If the rollouts were scored, check which field names their group: --map group=FIELD.",
      examples: kinds.too_few.examples,
    };
  }
  const share = shareOf(flat);
  const severity = graded(share, 0.5, MOSTLY_FLAT);
  const [right, wrong, mixed] = [kinds.all_right.count, kinds.all_wrong.count, kinds.mixed.count];
  const split = `${count(right)} are all right, ${count(wrong)} all wrong and ${count(mixed)} mixed`;
  return {
    id: "flat_groups",
    severity,
    headline:
      severity === "fine"
        ? `${percent(1 - share)} of groups give signal`
        : `${percent(share)} of groups give no signal: their rewards are all equal`,
    detail: `Of ${counted(all, "group")}, ${split}.`,
    examples: flat.examples,
  };
}
