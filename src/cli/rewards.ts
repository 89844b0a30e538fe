import { Command } from "commander";
import { stringifyJson } from "../core/json.js";
import { startHosts } from "../hosts/hosts.js";
import { createLog } from "../telemetry/log.js";
import type { RewardListing } from "../workers/protocol.js";
import { Exit } from "./exit.js";
import { type RewardFlags, settingsFrom, withRewardFlags } from "./flags.js";
import { print } from "./terminal.js";

export function rewardsCommand(): Command {
  return withRewardFlags(new Command("rewards"))
    .description("list the registered rewards and their options")
    .option("--json", "print the list as JSON")
    .action(async (flags: RewardFlags & { json?: boolean }) => {
      const { plan, scoring, python } = await settingsFrom(flags);
      const hosts = await startHosts(plan, { workers: 1, maxBytes: scoring.memory, python, log: createLog() });
      const rewards = await hosts.listRewards().finally(hosts.close);
      await print(flags.json ? stringifyJson(rewards) : rewards.map(describe).join("\n\n"));
      process.exitCode = Exit.finished;
    });
}

function describe({ name, description, options }: RewardListing): string {
  const lines = options.map((option) => {
    const usual = option.default === undefined ? "" : `, default ${stringifyJson(option.default)}`;
    return `  ${option.name} (${option.type}${option.required ? ", required" : usual})\n      ${option.description}`.trimEnd();
  });
  return [`${name}: ${description}`, ...lines].join("\n");
}
