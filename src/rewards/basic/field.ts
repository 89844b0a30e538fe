import * as z from "zod";
import { RewardError } from "../../model/reward-error.js";
import { fieldAt } from "../../records/read-record.js";
import { kindOf } from "../../util/json.js";
import { defineReward } from "../define.js";
import { NUMERAL } from "../reading/numeral.js";

export const field = defineReward({
  name: "field",
  description: "A number that the input already holds. A null there is skipped.",
  options: z.object({ path: z.string().min(1).describe("Where it is, such as metadata.score.") }),
  score(_completion, _reference, rollout, { path }) {
    const value = fieldAt(rollout, path.split("."));
    if (value === null || typeof value === "number" || typeof value === "boolean") return value;
    if (typeof value === "bigint" || (typeof value === "string" && NUMERAL.test(value))) return Number(value);
    if (value !== undefined) throw new RewardError("invalid", `"${path}" is ${kindOf(value)}, not a number`);
    throw new RewardError("invalid", `no "${path}"; the record has ${Object.keys(rollout.fields).join(", ")}`);
  },
});
