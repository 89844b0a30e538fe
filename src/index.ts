export { z } from "zod";
export { openPipeline, type ScoreOptions, type Stages, scoreRollouts } from "./config/library.js";
export type { Config } from "./config/schema.js";
export { ConfigError } from "./core/errors.js";
export type { Group, Message, Rollout, RolloutSource, Row, Score, ToolCall, Transcript, Turn } from "./core/records.js";
export { RewardError } from "./core/reward-error.js";
export { askJudge } from "./judge/ask.js";
export type { JudgeOptions } from "./judge/settings.js";
export { type VerifyOptions, verify } from "./math/verify.js";
export {
  defineReward,
  type ListReward,
  type ListRewardFunction,
  type Reward,
  type RewardFunction,
  type RewardResult,
} from "./rewards/define.js";
