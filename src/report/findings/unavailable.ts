import type { Measures, Slice, Source } from "../shape.js";

/** For each part that the input cannot give, what it would take. */
export function unavailableIn({ signal, gaming, against }: Measures, source: Source): Slice["unavailable"] {
  const keep = source.scored_now ? "" : " Score with --keep all, or report on the raw dump.";
  const needs: Slice["unavailable"] = {};
  if (signal.groups === null) needs.groups = "Needs groups. This run used the estimator none, which forms none.";
  if (signal.steps === null) needs.steps = "Needs a step on each rollout.";
  if (gaming.length === null) needs.length = `Needs scored rollouts with a completion or completion_tokens.${keep}`;
  if (gaming.identical === null) needs.identical = needs.groups ?? `Needs groups with two or more completions.${keep}`;
  if (gaming.no_answer === null) {
    needs.answers = "Needs extracted answers. The first term gave none: it does not extract any, or never found one.";
  }
  if (against === null) needs.against = "Needs --against FIELD, naming the reward that the dump already had.";
  return needs;
}
