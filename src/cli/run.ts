// Runs a command's input through the pipeline to its sinks, from the first signal handler to the exit status.

import type { Stats } from "node:fs";
import { isatty } from "node:tty";
import type { Command } from "commander";
import type { Settings } from "../config/settings.js";
import type { Input } from "../io/read/readers.js";
import { groupWriter } from "../io/write/output.js";
import { ClosedPipe } from "../io/write/sink.js";
import type { StagedFile } from "../io/write/staged-file.js";
import { inputCredits } from "../pipeline/credits.js";
import { Engine } from "../pipeline/engine.js";
import { supportingFiles } from "../pipeline/input.js";
import { Stream } from "../pipeline/stream.js";
import { printable } from "../telemetry/log.js";
import { DEFAULT_RUN } from "../telemetry/monitor.js";
import type { Log } from "../util/log.js";
import { tuneCompiler } from "./compiler.js";
import { Exit } from "./exit.js";
import { openMetricsPort, openTensorBoard } from "./monitoring.js";
import { type PipelineFlags, withPipelineFlags } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { stopOnSignals } from "./signals.js";
import { openSinks } from "./sinks.js";
import { progressLine, summary } from "./summary.js";
import { voiceIn } from "./voice.js";

export interface RunPlan {
  settings: Settings;
  /** Called once the sinks are open, with the files that the run writes to. */
  inputs(written: readonly Stats[]): Input[];
  /** The files that the run reads, which no sink may overwrite. */
  read: readonly Stats[];
  /** Whether a signal is the usual end of the input. Even so, a staged `-o` does not take its name after one. */
  endless: boolean;
  /** Whether `-o` is written under its own name from the start, for others to read meanwhile. */
  writesLive?: boolean;
  /** More lines for the summary. */
  notes?(): string[];
}

export function withRunFlags(command: Command): Command {
  return withPipelineFlags(command)
    .option("-o, --output <file>", "write to a file: .jsonl, .parquet or .arrow")
    .option("--emit <what>", "rows, or groups for one record a group (default: rows)");
}

/** Returns the exit status. */
export async function run(flags: PipelineFlags, prepare: (log: Log) => Promise<RunPlan>): Promise<number> {
  const { terminal, log, say } = voiceIn(flags.logFormat);
  const stop = stopOnSignals(log);
  const plan = await prepare(log);
  const { settings } = plan;

  const engine = await Engine.start(settings, log);
  tuneCompiler(settings.plan);
  const credits = inputCredits(settings, stop);
  const tally = engine.monitor.tallyOf(DEFAULT_RUN);
  let cutShort = false;
  try {
    await openMetricsPort(engine);
    await openTensorBoard(engine);
    const { rows, rejects, staged, written } = await openSinks(flags, {
      inUse: [...plan.read, ...supportingFiles(settings, flags.config)],
      live: plan.writesLive ?? false,
      emit: settings.output.emit,
      credits,
    });
    const sinks = rejects === undefined ? [rows] : [rows, rejects];
    const started = performance.now();
    const seconds = (): number => (performance.now() - started) / 1000;
    // Rows on the same screen would tear the progress line.
    if (flags.output !== undefined || !isatty(1)) terminal.showProgress(() => progressLine(tally, seconds()));

    const inputs = plan.inputs(written);
    const stream = new Stream(engine, { live: inputs.some(({ live }) => live), credits });
    const scoring = stream
      .read(inputs)
      .pipe(stream.score(rejectionReporter(log, rejects)), stream.collect(), stream.finish())
      .forEach(groupWriter(rows, settings.output.emit, engine.settings.configHash));
    // Even a run that broke off writes out what it has, and says how much that was.
    const ended = scoring.then(() => true).catch(() => false);
    const reachedEnd = await Promise.race([ended, ...sinks.map((sink) => sink.failed)]);
    await Promise.all(sinks.map((sink) => sink.close()));
    terminal.hideProgress();
    // Ctrl-C ends a pipe's writer too, which looks like the end of the input.
    cutShort = plan.endless ? stop.aborted && staged !== undefined : tally.interrupted;
    const whole = reachedEnd && !cutShort && tally.received > 0;
    const outcome = flags.output === undefined ? [] : conclude(flags.output, staged, whole, tally.received > 0);
    const notes = [...(plan.notes?.() ?? []), ...outcome];
    const report = summary(tally, seconds()) + notes.map((note) => `${printable(note)}\n`).join("");
    say(report);
    await scoring;
  } catch (error) {
    if (error instanceof ClosedPipe) return Exit.finished;
    throw error;
  } finally {
    terminal.hideProgress();
    credits.close();
    await engine.close();
  }

  if (cutShort) throw new Error("stopped before the end of the input");
  const nothingScored = tally.received === tally.unscored && !(tally.interrupted && tally.received === 0);
  if (nothingScored)
    log.error(tally.received + tally.rejected === 0 ? "the input has no rollouts" : "nothing could be scored");
  return nothingScored || tally.rejected > 0 ? Exit.incomplete : Exit.finished;
}

/** Gives the output its name if it is `whole`, and returns what the summary says of it. */
function conclude(path: string, staged: StagedFile | undefined, whole: boolean, hasRows: boolean): string[] {
  if (staged === undefined || whole) {
    staged?.commit();
    return [`Wrote ${path}.`];
  }
  if (!hasRows) staged.discard();
  return [`Did not write ${path}${hasRows ? `; the rows so far are in ${staged.partialPath}` : ""}.`];
}
