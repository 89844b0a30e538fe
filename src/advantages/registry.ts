import { drGrpo } from "./dr-grpo.js";
import { entropic } from "./entropic.js";
import type { Estimator } from "./estimator.js";
import { gdpo } from "./gdpo.js";
import { gigpo } from "./gigpo.js";
import { grpo } from "./grpo.js";
import { looGrpo } from "./loo-grpo.js";
import { maxrl } from "./maxrl.js";
import { opo } from "./opo.js";
import { passk } from "./passk.js";
import { reinforceBaseline } from "./reinforce-baseline.js";
import { remax } from "./remax.js";
import { rloo } from "./rloo.js";
import { stepZscore } from "./step-zscore.js";

export const estimators: ReadonlyMap<string, Estimator> = new Map<string, Estimator>([
  ["grpo", grpo],
  ["dr-grpo", drGrpo],
  ["rloo", rloo],
  ["opo", opo],
  ["passk", passk],
  ["maxrl", maxrl],
  ["entropic", entropic],
  ["remax", remax],
  ["gdpo", gdpo],
  ["loo-grpo", looGrpo],
  ["gigpo", gigpo],
  ["reinforce-baseline", reinforceBaseline],
  ["step-zscore", stepZscore],
]);
