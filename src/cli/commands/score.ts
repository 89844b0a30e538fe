import { isatty } from "node:tty";
import { Command } from "commander";
import { FORMAT_NAMES, resolveInputs } from "../../io/read/inputs.js";
import { supportingFiles } from "../../pipeline/input.js";
import { refuseWholeSteps } from "../../pipeline/whole-steps.js";
import { ConfigError } from "../../util/errors.js";
import type { Log } from "../../util/log.js";
import { duration } from "../../util/quantities.js";
import { validate } from "../../util/validation.js";
import { type PipelineFlags, pipelineSettings } from "../pipeline-flags.js";
import { type RunPlan, run, withRunFlags } from "../run.js";

interface ScoreFlags extends PipelineFlags {
  follow?: boolean;
  settle?: string;
}

const DEFAULT_SETTLE = "5s";

export function scoreCommand(): Command {
  return withRunFlags(new Command("score"))
    .description(`score rollouts in ${FORMAT_NAMES}, and write a row for each`)
    .argument("[files...]", "files, folders, or - for standard input")
    .option("-f, --follow", "keep reading as files grow and as new ones appear in folders, until a signal")
    .option(
      "--settle <time>",
      `with --follow, how long a finished step file stays unchanged (default: ${DEFAULT_SETTLE})`,
    )
    .addHelpText("after", "\nExample:\n  rollscore score rollouts.jsonl --reward gsm8k --group-size 8 -o rows.jsonl")
    .action(async (files: string[], flags: ScoreFlags) => {
      process.exitCode = await run(flags, (log) =>
        flags.follow ? following(files, flags, log) : reading(files, flags),
      );
    });
}

async function reading(files: string[], flags: ScoreFlags): Promise<RunPlan> {
  const settings = await pipelineSettings(flags);
  if (flags.settle !== undefined) throw new ConfigError("--settle belongs to --follow");
  if (files.length === 0 && isatty(0)) throw new ConfigError("name a file to score, or pipe rollouts in");
  const inputs = resolveInputs(files.length > 0 ? files : ["-"], supportingFiles(settings, flags.config));
  return { settings, inputs: () => inputs, read: inputs.map(({ stats }) => stats), endless: !!inputs.at(-1)?.live };
}

async function following(paths: string[], flags: ScoreFlags, log: Log): Promise<RunPlan> {
  const settings = await pipelineSettings(flags);
  refuseWholeSteps(settings, "files that are followed");
  const settleMs = validate(duration, flags.settle ?? DEFAULT_SETTLE, "--settle");
  const { followInput } = await import("../../io/follow/follow.js");
  const { checkFollowable } = await import("../../io/follow/listing.js");
  const read = checkFollowable(paths, log);
  return {
    settings,
    inputs: (written) => [followInput(paths, { written, settleMs, log })],
    read,
    endless: true,
    writesLive: true,
  };
}
