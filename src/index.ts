export { z } from "zod";
export type { Config } from "./config/schema.js";
export { askJudge } from "./judge/ask.js";
export type { JudgeOptions } from "./judge/settings.js";
export { type VerifyOptions, verify } from "./math/verify.js";
export type { Group, Row, Score } from "./model/output.js";
export { RewardError } from "./model/reward-error.js";
export type {
  Message,
  Rollout,
  RolloutSource,
  ToolCall,
  Transcript,
  Turn,
} from "./model/rollout.js";
export { openPipeline, type ScoreOptions, type Stages, scoreRollouts } from "./pipeline/library.js";
export {
  defineReward,
  type ListReward,
  type ListRewardFunction,
  type Reward,
  type RewardFunction,
  type RewardResult,
} from "./rewards/define.js";
export { ConfigError } from "./util/errors.js";
