import { drGrpo } from "./dr-grpo.js";
import { entropic } from "./entropic.js";
import type { Estimator } from "./estimator.js";
import { gdpo } from "./gdpo.js";
import { grpo } from "./grpo.js";
import { maxrl } from "./maxrl.js";
import { opo } from "./opo.js";
import { passk } from "./passk.js";
import { remax } from "./remax.js";
import { rloo } from "./rloo.js";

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
]);
