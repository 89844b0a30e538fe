import { Command } from "commander";
import { jsonOrText } from "../../../util/json.js";
import { repeatable } from "../../flags.js";
import { withPipelineFlagsExcept } from "../../pipeline-flags.js";
import type { CheckFlags } from "./flags.js";

/** They are about rollouts, and a check has only prompts. */
const UNUSED_FLAGS = [
  "--group-size",
  "--advantage",
  "--keep",
  "--drop-flat",
  "--pass-rate",
  "--rejects",
  "--metrics-port",
  "--tensorboard",
];

export function checkCommand(): Command {
  const command = new Command("check")
    .description("try a rubric on a data set before a run, with right answers and with what policies find")
    .argument("[prompts...]", "files or folders of prompts with references, or - for standard input")
    .option("--sample <n>", "how many prompts of each task to try, or all (default: 200; 10 with a judge)", jsonOrText)
    .option("--form <text>", "one more way to give an answer, such as 'FINAL: {answer}'", repeatable)
    .option("--dry-run", "say how much would be tried, and how many judge calls that takes, and stop")
    .option("--json", "write the result as JSON, with every case")
    .addHelpText("after", "\nExample:\n  rollscore check prompts.jsonl --reward gsm8k");
  return withPipelineFlagsExcept(command, UNUSED_FLAGS).action(async (files: string[], flags: CheckFlags) => {
    const { runCheck } = await import("./run.js");
    process.exitCode = await runCheck(files, flags);
  });
}
