// Builders for what flows between the operators.
import { NO_SIZE } from "../../src/model/assignment.js";
import { ScoredRollout } from "../../src/model/scored.js";
import { NO_TOKENS } from "../../src/model/traits.js";

export const ROUTE = { task: undefined, rubric: 0 };

/** Each span is a group's key for one rollout, or `[key, count, size]`. */
export function assigned(...spans) {
  const long = spans.map((span) => (typeof span === "string" ? [span, 1] : span));
  const count = long.reduce((sum, [, members]) => sum + members, 0);
  const columns = {
    keys: long.map((s) => s[0]),
    counts: long.map((s) => s[1]),
    sizes: long.map((s) => s[2] ?? NO_SIZE),
  };
  const zeros = new Int32Array(count);
  const assignment = {
    count,
    spans: columns,
    routes: [ROUTE],
    routeOf: zeros,
    lineOf: zeros,
    rejections: [],
    aliases: [],
    ungrouped: 0,
    arrivedAt: 0,
  };
  return { type: "assigned", assignment };
}

export function member(reward, { input = 0, values = [reward], tail = "}" } = {}) {
  const terms = values.map((value) => [value === null ? "skipped" : "correct", value]);
  return ScoredRollout.fromStored([reward, terms, input, "none", NO_TOKENS, false, "{", tail]);
}

export function scores({ assignment }, from, ...rewards) {
  return { type: "scores", assignment, from, rollouts: rewards.map((reward) => member(reward)) };
}

export const tick = (time) => ({ type: "tick", time });
export const end = (closedBy = "input_end") => ({ type: "end", closedBy });
