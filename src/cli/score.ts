import { fstatSync, type Stats, statSync } from "node:fs";
import { isatty } from "node:tty";
import { Command } from "commander";
import { Pipeline } from "../config/pipeline.js";
import { ConfigError } from "../core/errors.js";
import { type OpenedInput, resolveInputs } from "../io/inputs.js";
import { groupWriter } from "../io/output.js";
import { ClosedPipe, outputFile, Sink, standardOutput } from "../io/sink.js";
import { createLog } from "../telemetry/log.js";
import { Exit } from "./exit.js";
import { serveMetrics } from "./metrics-port.js";
import { type PipelineFlags, pipelineSettings, withPipelineFlags } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { stopOnSignals } from "./signals.js";
import { progressLine, summary } from "./summary.js";
import { Terminal } from "./terminal.js";

export function scoreCommand(): Command {
  return withPipelineFlags(new Command("score"))
    .description("score rollouts in JSON Lines, and write a row for each")
    .argument("[files...]", "files, folders, or - for standard input")
    .option("-o, --output <file>", "write to a file instead of standard output")
    .option("--emit <what>", "rows, or groups for one record a group (default: rows)")
    .addHelpText("after", "\nExample:\n  rollscore score rollouts.jsonl --reward gsm8k --group-size 8 -o rows.jsonl")
    .action(async (files: string[], flags: PipelineFlags) => {
      process.exitCode = await scoreFiles(files, flags);
    });
}

async function scoreFiles(files: string[], flags: PipelineFlags): Promise<number> {
  const terminal = new Terminal();
  const log = createLog(flags.logFormat, (line) => terminal.write(line));
  const stop = stopOnSignals(log);
  const settings = await pipelineSettings(flags);
  if (files.length === 0 && isatty(0)) throw new ConfigError("name a file to score, or pipe rollouts in");
  const inputs = resolveInputs(files.length > 0 ? files : ["-"]);

  const pipeline = await Pipeline.start(settings, log);
  const { tally, credits } = pipeline;
  stop.addEventListener("abort", () => credits.close());
  if (stop.aborted) credits.close();
  try {
    await serveMetrics(pipeline, log);
    const { rows, rejects } = openSinks(flags, inputs, () => credits.hold());
    const sinks = rejects === undefined ? [rows] : [rows, rejects];
    const started = performance.now();
    const seconds = (): number => (performance.now() - started) / 1000;
    // Rows on the same screen would tear the progress line.
    if (flags.output !== undefined || !isatty(1)) terminal.showProgress(() => progressLine(tally, seconds()));

    const scoring = pipeline
      .admit(inputs)
      .pipe(pipeline.score(rejectionReporter(log, rejects)), pipeline.collect(), pipeline.finish())
      .forEach(groupWriter(rows, settings.output.emit, settings.configHash));
    // Even a run that broke off writes out what it has, and says how much that was.
    await Promise.race([scoring.catch(() => {}), ...sinks.map((sink) => sink.failed)]);
    await Promise.all(sinks.map((sink) => sink.close()));
    terminal.hideProgress();
    const report = summary(tally, seconds()) + (flags.output === undefined ? "" : `Wrote ${flags.output}.\n`);
    if (flags.logFormat === "json") log.info(report);
    else terminal.write(report);
    await scoring;
  } catch (error) {
    if (error instanceof ClosedPipe) return Exit.finished;
    throw error;
  } finally {
    terminal.hideProgress();
    await pipeline.close();
  }

  // A signal is the usual end of a live stream, but leaves a file part read.
  if (tally.interrupted && !inputs.at(-1)?.live) throw new Error("stopped before the end of the input");
  const nothingScored = tally.received === tally.unscored && !(tally.interrupted && tally.received === 0);
  if (nothingScored)
    log.error(tally.received + tally.rejected === 0 ? "the input has no rollouts" : "nothing could be scored");
  return nothingScored || tally.rejected > 0 ? Exit.incomplete : Exit.finished;
}

function openSinks(
  flags: PipelineFlags,
  inputs: OpenedInput[],
  hold: () => () => void,
): { rows: Sink; rejects?: Sink } {
  const inUse: Stats[] = [...inputs.map(({ stats }) => stats), ...(flags.config ? [statSync(flags.config)] : [])];
  const open = (path: string, mayClose = true): Sink => {
    const sink = new Sink(path, outputFile(path, inUse), hold, mayClose);
    inUse.push(statSync(path));
    return sink;
  };
  const toFile = flags.output !== undefined && flags.output !== "-";
  if (!toFile) inUse.push(fstatSync(1));
  const rejects = flags.rejects === undefined ? undefined : open(flags.rejects, false);
  return { rows: toFile ? open(flags.output as string) : new Sink("standard output", standardOutput(), hold), rejects };
}
