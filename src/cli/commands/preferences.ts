import { pipeline } from "node:stream/promises";
import { Command, Option } from "commander";
import { resolveInputs } from "../../io/read/inputs.js";
import { plainRecords } from "../../io/read/plain-records.js";
import { standardOutput } from "../../io/write/sink.js";
import { type PromptOptions, promptsFor } from "../../judge/preference-prompts.js";
import { RUN_SETTINGS } from "../../judge/preferences.js";
import { createLog } from "../../telemetry/log.js";
import { ConfigError, codeOf, messageOf } from "../../util/errors.js";
import { stringifyJson } from "../../util/json.js";
import { Exit } from "../exit.js";
import { rejectionReporter } from "../rejections.js";

export function preferencesCommand(): Command {
  return new Command("preferences")
    .description("turn preference rows into prompts for sample, to be scored by pointwise")
    .argument("<file>", "records with prompt, chosen and rejected, or - for standard input")
    .addOption(new Option("--run-setting <path>", "as for pointwise").choices(RUN_SETTINGS).default(RUN_SETTINGS[0]))
    .option("--hard-only", "keep only the pairs that the baseline does not rank rightly")
    .option("--baseline-model-name <name>", "whose scores in pointwise_scores are the baseline")
    .addHelpText(
      "after",
      "\nExample:\n  rollscore preferences pairs.jsonl --run-setting rupo_pointwise > prompts.jsonl",
    )
    .action(async (file: string, options: PromptOptions) => {
      process.exitCode = await convert(file, options);
    });
}

async function convert(file: string, options: PromptOptions): Promise<number> {
  if (options.hardOnly && !options.baselineModelName) throw new ConfigError("--hard-only needs --baseline-model-name");
  const inputs = resolveInputs([file]);
  if (inputs[0]?.name !== file && file !== "-") throw new ConfigError(`${file} must be one file`);
  const log = createLog();
  const reject = rejectionReporter(log, undefined);
  const counts = { pairs: 0, prompts: 0, rejected: 0 };
  async function* prompts(): AsyncGenerator<string> {
    for await (const records of plainRecords(inputs)) {
      for (const { value, fault, line, text } of records) {
        const position = counts.pairs++;
        let made: object[];
        try {
          if (fault !== undefined) throw new Error(fault);
          made = promptsFor(value, position, options);
        } catch (error) {
          counts.rejected++;
          reject({ file, line, reason: messageOf(error), text: text() });
          continue;
        }
        counts.prompts += made.length;
        for (const prompt of made) yield `${stringifyJson(prompt)}\n`;
      }
    }
  }
  await pipeline(prompts(), standardOutput()).catch((error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
  log.info(`${counts.pairs} pairs gave ${counts.prompts} prompts, and ${counts.rejected} were rejected`);
  return counts.rejected > 0 || counts.prompts === 0 ? Exit.incomplete : Exit.finished;
}
