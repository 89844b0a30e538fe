import { defineReward } from "../define.js";

export const unscored = defineReward({
  name: "unscored",
  description: "Skips every rollout, for a task that has no reward.",
  score: () => null,
});
