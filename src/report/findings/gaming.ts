import { sumOf } from "../../util/lists.js";
import type { Gaming, Term } from "../shape.js";
import { counted, decimal, percent, portion, shareOf } from "../words.js";
import { graded, type Remark } from "./remark.js";

export function* gamingRemarks(gaming: Gaming, hasTasks: boolean): Generator<Remark> {
  const { wrong_beats_right: inverted, no_answer: noAnswer, cut_off: cutOff, identical } = gaming;
  if (inverted !== null && inverted.count > 0) {
    yield {
      id: "wrong_beats_right",
      severity: graded(shareOf(inverted), 0, 0.05),
      headline: `A wrong rollout outscores a right one in ${portion(inverted, "mixed group")}`,
      detail: "There, the other terms outweigh being right.",
      examples: inverted.examples,
    };
  }
  for (const term of gaming.terms) yield* termRemarks(term, hasTasks);
  if (noAnswer !== null) {
    yield {
      id: "no_answer",
      severity: graded(shareOf(noAnswer), 0.02, 0.2),
      headline:
        noAnswer.count === 0 ? "Every completion has an answer" : `No answer in ${portion(noAnswer, "completion")}`,
      detail: noAnswer.reasons[0] ? `Most often: ${noAnswer.reasons[0].text}.` : "",
      examples: noAnswer.examples,
    };
  }
  if (cutOff !== null && cutOff.count > 0) {
    yield {
      id: "cut_off",
      severity: graded(shareOf(cutOff), 0.05, 0.2),
      headline: `${portion(cutOff, "completion")} hit the length limit`,
      detail: "The limit then acts as a length penalty.",
      examples: cutOff.examples,
    };
  }
  if (identical !== null) {
    const { rollouts, whole_groups: whole } = identical;
    yield {
      id: "identical",
      severity: graded(shareOf(rollouts), 0.05, 0.3),
      headline:
        rollouts.count === 0
          ? "No completion repeats another in its group"
          : `${portion(rollouts, "completion")} repeat another in their group`,
      detail: whole.count === 0 ? "" : `In ${counted(whole.count, "group")} they are all the same.`,
      examples: rollouts.examples,
    };
  }
}

function* termRemarks(term: Term, hasTasks: boolean): Generator<Remark> {
  const { name, variance_share: share, stuck, failures, failed } = term;
  if (!term.decides && share !== null && share > 0.5) {
    yield {
      id: "dominant_term",
      severity: "problem",
      headline: `The term ${name} makes ${percent(share)} of the variance within groups`,
      detail: "The policy learns more from it than from being right.",
      examples: term.examples,
    };
  }
  if (stuck[0] !== undefined) {
    const values = [...new Set(stuck.map(({ value }) => value))].filter((value) => value !== null);
    const state = values.length === 0 ? "never gives a value" : `is stuck at ${values.map(decimal).join(" or ")}`;
    const tasks =
      stuck.length > 2 ? counted(stuck.length, "task") : stuck.map(({ task }) => task ?? "(no task)").join(" and ");
    const rollouts = sumOf(stuck, (where) => where.rollouts);
    yield {
      id: "stuck_term",
      severity: "check",
      headline: `The term ${name} ${state}${hasTasks ? ` in ${tasks}` : ""}`,
      detail: `That is over ${counted(rollouts, "rollout")}.`,
      examples: stuck[0].examples,
    };
  }
  // Bad references have a finding of their own.
  const fault = failures.find(({ text }) => !text.startsWith("bad_reference:"));
  if (fault !== undefined) {
    const figure = { count: failed, of: failed + term.scored + term.skipped };
    yield {
      id: "failing_term",
      severity: graded(shareOf(figure), 0, 0.05),
      headline: `The term ${name} failed on ${portion(figure, "rollout")}`,
      detail: `On ${counted(fault.count, "rollout")} with ${fault.text}`,
      examples: fault.examples,
    };
  }
}
