// The flags of every command that runs the pipeline.
import { Command, Option } from "commander";
import type { Settings } from "../config/settings.js";
import type { LogFormat } from "../telemetry/log.js";
import { jsonOrText } from "../util/json.js";
import { mapOverrides, type Override, type RewardFlags, repeatable, settingsFrom, withRewardFlags } from "./flags.js";

export interface PipelineFlags extends RewardFlags {
  output?: string;
  rejects?: string;
  groupSize?: number;
  advantage?: string;
  workers?: number;
  metricsPort?: number;
  maxLineBytes?: number;
  map?: string[];
  references?: string;
  keep?: string[];
  emit?: string;
  dropFlat?: boolean;
  passRate?: string;
  tensorboard?: string;
  logFormat: LogFormat;
}

/** Each command adds `--output` and `--emit` itself, since their defaults differ. */
export function withPipelineFlags(command: Command): Command {
  return withRewardFlags(command)
    .option("--group-size <n>", "close a group once it has this many rollouts", jsonOrText)
    .option("--advantage <name>", "the estimator, or none (default: grpo)")
    .option("--keep <fields>", "input fields to carry into the rows, or all", repeatable)
    .option("--drop-flat", "leave out groups whose rewards are all equal")
    .option("--pass-rate <low,high>", "keep only groups whose share of right rollouts is strictly between these")
    .option("--map <field=path>", "where the input has a field, such as reference=gold.answer", repeatable)
    .option("--references <file>", "references and prompts, joined to the rollouts by group or id")
    .option("--rejects <file>", "save rejected lines, with the reasons")
    .option("--max-line-bytes <size>", "reject longer lines (default: 16MiB)", jsonOrText)
    .option("--workers <n>", "threads that parse and score (default: one a core, at most 8)", jsonOrText)
    .option("--metrics-port <n>", "serve Prometheus metrics on this port", jsonOrText)
    .option("--tensorboard <folder>", "write reward, accuracy and each term there, by training step and task")
    .addOption(
      new Option("--log-format <format>", "of messages on standard error").choices(["text", "json"]).default("text"),
    );
}

export function withPipelineFlagsExcept(command: Command, unused: readonly string[]): Command {
  for (const option of withPipelineFlags(new Command()).options) {
    if (!unused.includes(option.long ?? "")) command.addOption(option);
  }
  return command;
}

export function pipelineSettings(flags: PipelineFlags, more: Override[] = []): Promise<Settings> {
  return settingsFrom(flags, [...overridesOf(flags), ...more]);
}

export function natsUrl(flag: string | undefined): Override {
  return ["nats.url", flag ?? (process.env.ROLLSCORE_NATS || undefined)];
}

function overridesOf(flags: PipelineFlags): Override[] {
  const kept = flags.keep?.flatMap((list) => list.split(",")).map((name) => name.trim());
  return [
    ["group.size", flags.groupSize],
    ["advantage.estimator", flags.advantage],
    ["scoring.workers", flags.workers],
    ["metrics.port", flags.metricsPort],
    ["input.max_line_bytes", flags.maxLineBytes],
    ["input.references", flags.references],
    ["output.emit", flags.emit],
    ["output.drop_flat", flags.dropFlat],
    ["output.pass_rate", flags.passRate?.split(",").map((share) => jsonOrText(share.trim().replace(/^\./, "0.")))],
    ["metrics.tensorboard", flags.tensorboard],
    ["output.keep", kept?.includes("all") ? "all" : kept],
    ...mapOverrides(flags.map),
  ];
}
