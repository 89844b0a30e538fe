import type { Groups, Signal } from "../shape.js";
import { count, counted, percent, portion, shareOf } from "../words.js";
import { graded, type Remark } from "./remark.js";

export function* signalRemarks({ unscored, right, rewards, groups }: Signal): Generator<Remark> {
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
  if (groups !== null) yield signalRemark(groups);
}

function signalRemark({ count: all, no_signal: without, kinds }: Groups): Remark {
  const share = shareOf(without);
  const severity = graded(share, 0.5, 0.8);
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
