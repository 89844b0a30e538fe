import { defineReward, z } from "rollscore";

export default defineReward({
  name: "brevity",
  description: "1 for an empty completion, falling to 0 at the limit.",
  options: z.object({ limit: z.int().positive().default(1000).describe("In characters.") }),
  score: (completion, _reference, _rollout, { limit }) => Math.max(0, 1 - completion.length / limit),
});
