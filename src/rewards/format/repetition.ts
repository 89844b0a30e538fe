import * as z from "zod";
import { RewardError } from "../../model/reward-error.js";
import type { Rollout } from "../../model/rollout.js";
import { fieldAt } from "../../records/read-record.js";
import { transcriptOf } from "../../transcript/rollout.js";
import { oneOf } from "../../util/validation.js";
import { defineReward } from "../define.js";
import { textUnits } from "./ngram-units.js";

export const repetition = defineReward({
  name: "repetition",
  description: "A penalty in proportion to the share of n-grams that repeat an earlier one.",
  options: z.object({
    ngram_size: z.int().min(1).max(100).default(3).describe("How many units make an n-gram."),
    max_penalty: z.number().max(0).default(-1).describe("The value if every n-gram were a repeat."),
    unit: oneOf("unit", ["words", "characters", "tokens"])
      .default("words")
      .describe("words and characters ignore case; characters suits text without spaces; tokens needs their ids."),
    token_ids: z.string().min(1).default("completion_ids").describe("Where the input has the list of token ids."),
  }),
  score(_completion, _reference, rollout, { ngram_size, max_penalty, unit, token_ids }) {
    const units = unit === "tokens" ? tokenIds(rollout, token_ids) : textUnits(transcriptOf(rollout).authored, unit);
    const total = Math.max(units.length - ngram_size + 1, 0);
    const distinct = new Set<string>();
    for (let at = 0; at < total; at++) distinct.add(units.slice(at, at + ngram_size).join(" "));
    return { value: distinct.size === total ? 0 : max_penalty * (1 - distinct.size / total), shaping: true };
  },
});

function tokenIds(rollout: Rollout, path: string): unknown[] {
  const ids = fieldAt(rollout, path.split("."));
  if (Array.isArray(ids) && ids.every((id) => typeof id !== "object")) return ids;
  throw new RewardError("invalid", `no list of token ids at "${path}"; name the field with the option token_ids`);
}
