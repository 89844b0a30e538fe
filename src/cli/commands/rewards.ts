import { Command } from "commander";
import { createLog } from "../../telemetry/log.js";
import { ConfigError } from "../../util/errors.js";
import { stringifyJson } from "../../util/json.js";
import { unknownName } from "../../util/validation.js";
import { startExecutor } from "../../workers/executor.js";
import type { RewardListing } from "../../workers/threads/protocol.js";
import { Exit } from "../exit.js";
import { type RewardFlags, settingsFrom, withRewardFlags } from "../flags.js";
import { print } from "../terminal.js";

const EXAMPLES = `
Examples:
  rollscore rewards
  rollscore rewards gsm8k judge --json`;

export function rewardsCommand(): Command {
  return withRewardFlags(new Command("rewards"))
    .description("list the registered rewards and their options")
    .argument("[names...]", "which to list (default: all)")
    .option("--json", "print the list as JSON")
    .addHelpText("after", EXAMPLES)
    .action(async (names: string[], flags: RewardFlags & { json?: boolean }) => {
      const { plan, scoring, python } = await settingsFrom(flags);
      const options = { workers: 1, processes: 1, maxBytes: scoring.memory, python, log: createLog(), onJudging() {} };
      const executor = await startExecutor(plan, options);
      const all = await executor.listRewards().finally(executor.close);
      const rewards = names.length === 0 ? all : names.map((name) => named(name, all));
      await print(flags.json ? stringifyJson(rewards) : rewards.map(describe).join("\n\n"));
      process.exitCode = Exit.finished;
    });
}

function named(name: string, rewards: RewardListing[]): RewardListing {
  const known = rewards.map((reward) => reward.name);
  const reward = rewards[known.indexOf(name)];
  if (reward === undefined) throw new ConfigError(unknownName("reward", name, known));
  return reward;
}

function describe({ name, description, options }: RewardListing): string {
  const lines = options.map((option) => {
    const usual = option.default === undefined ? "" : `, default ${stringifyJson(option.default)}`;
    return `  ${option.name} (${option.type}${option.required ? ", required" : usual})\n      ${option.description}`.trimEnd();
  });
  return [`${name}: ${description}`, ...lines].join("\n");
}
