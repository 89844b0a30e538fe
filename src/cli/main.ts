import { Command, CommanderError } from "commander";
import { ConfigError, messageOf } from "../util/errors.js";
import { VERSION } from "../util/paths.js";
import { checkCommand } from "./commands/check/command.js";
import { explainCommand } from "./commands/explain.js";
import { preferencesCommand } from "./commands/preferences.js";
import { reportCommand } from "./commands/report/command.js";
import { rewardsCommand } from "./commands/rewards.js";
import { sampleCommand } from "./commands/sample/command.js";
import { scoreCommand } from "./commands/score.js";
import { serveCommand } from "./commands/serve.js";
import { workerCommand } from "./commands/worker.js";
import { Exit, exit, trackThreads } from "./exit.js";

const program = new Command("rollscore")
  .description("Scores rollouts as they stream in, and turns each group's rewards into advantages.")
  .version(VERSION)
  .exitOverride();
for (const command of [
  scoreCommand(),
  checkCommand(),
  serveCommand(),
  workerCommand(),
  sampleCommand(),
  explainCommand(),
  reportCommand(),
  rewardsCommand(),
  preferencesCommand(),
])
  program.addCommand(command.exitOverride());

// Losing the log must not lose the run.
process.stderr.on("error", () => {});
// A run that ends without saying how, as when the event loop empties under it, has not finished.
process.exitCode = Exit.unfinished;
trackThreads();

void program
  .parseAsync()
  .catch(fail)
  // Exiting outright, once the log is out, because the input may still be open.
  .then(() => process.stderr.write("", () => exit()));

function fail(error: unknown): void {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? Exit.finished : Exit.usage;
  else {
    process.stderr.write(`error: ${messageOf(error)}\n`);
    process.exitCode = error instanceof ConfigError ? Exit.usage : Exit.unfinished;
  }
}
