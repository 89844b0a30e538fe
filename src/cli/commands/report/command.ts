import { Command } from "commander";
import { jsonOrText } from "../../../util/json.js";
import { withPipelineFlagsExcept } from "../../pipeline-flags.js";
import type { ReportFlags } from "./flags.js";

/** They shape a stream of rows, and a report writes none. */
const UNUSED_FLAGS = ["--keep", "--drop-flat", "--pass-rate", "--metrics-port", "--tensorboard"];

const EXAMPLES = `
Examples:
  rollscore report rows.jsonl -o page.html
  rollscore report rollout-dumps/ --reward math --group-size 8 --against score -o page.html`;

export function reportCommand(): Command {
  const command = new Command("report")
    .description("audit a scored run, or a raw dump, in one HTML page")
    .argument("[files...]", "files, folders, or - for standard input")
    .option("-o, --output <file>", "write to a file: .html, or .json for the figures")
    .option("--json", "write the figures as JSON; with -o PAGE.html, write both")
    .option("--against <field>", "compare with the rewards that the input already has in this field")
    .option("--right-above <n>", "with --against, an old reward above this counts as right (default: 0.5)", jsonOrText)
    .option("--prompts <file>", "write a row for every prompt: .jsonl, .csv, .parquet or .arrow")
    .option("--changes <file>", "with --against, write a row for every verdict that differs")
    .addHelpText("after", EXAMPLES);
  return withPipelineFlagsExcept(command, UNUSED_FLAGS).action(async (files: string[], flags: ReportFlags) => {
    const { runReport } = await import("./run.js");
    process.exitCode = await runReport(files, flags);
  });
}
