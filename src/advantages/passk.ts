import * as z from "zod";
import { defineEstimator } from "./estimator.js";
import { epsilon } from "./options.js";
import { ascending } from "./statistics.js";

/** Credits only the best rollout, with its lead over the runner-up. */
export const passk = defineEstimator({
  options: z.object({ epsilon }),
  estimate({ rewards, std }, options) {
    const [second = 0, best = 0] = [...ascending(rewards)].slice(-2);
    return rewards.map((reward) => (reward === best ? (best - second) / (std + options.epsilon) : 0));
  },
});
