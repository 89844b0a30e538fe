import * as z from "zod";
import { sumOf } from "../../util/lists.js";
import { defineReward } from "../define.js";
import { tokenCount } from "../reading/token-count.js";

export const groupLength = defineReward({
  name: "group-length",
  description: "Favours the shorter members of a group, with values that sum to 0. It needs completion_tokens.",
  scope: "group",
  options: z.object({}),
  score(_completions, _references, rollouts) {
    const lengths = rollouts.map(tokenCount);
    const sorted = lengths.toSorted((a, b) => a - b);
    const range = (sorted.at(-1) ?? 0) - (sorted[0] ?? 0);
    const mean = sumOf(lengths, (length) => length) / lengths.length;
    return lengths.map((length) => ({ value: range === 0 ? 0 : (mean - length) / range, shaping: true }));
  },
});
