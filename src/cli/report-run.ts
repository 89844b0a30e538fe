// Runs `rollscore report`. It is loaded only by that command.
import { statSync, writeFileSync } from "node:fs";
import { isatty } from "node:tty";
import { Pipeline } from "../config/pipeline.js";
import type { Settings } from "../config/settings.js";
import { ConfigError } from "../core/errors.js";
import type { Log } from "../core/log.js";
import { resolveInputs } from "../io/inputs.js";
import type { Input } from "../io/readers.js";
import { outputFile, Sink } from "../io/sink.js";
import type { Comparison } from "../report/audit/against.js";
import { ReportBuilder } from "../report/build.js";
import { pageOf } from "../report/html.js";
import { type Listener, scoreDump } from "../report/input/dump.js";
import { peek } from "../report/input/peek.js";
import { plainRecords } from "../report/input/records.js";
import { isScored, RowReader, rowsIn } from "../report/input/rows.js";
import { readScored } from "../report/input/scored.js";
import { Spool } from "../report/input/spool.js";
import { checkOldField } from "../report/old-field.js";
import type { Report } from "../report/shape.js";
import { counted } from "../report/words.js";
import { createLog, printable } from "../telemetry/log.js";
import { tuneCompiler } from "./compiler.js";
import { Exit } from "./exit.js";
import { type PipelineFlags, pipelineSettings } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { stopOnSignals } from "./signals.js";
import { print, Terminal } from "./terminal.js";

export interface ReportFlags extends PipelineFlags {
  json?: boolean;
  against?: string;
  rightAbove?: unknown;
  rescore?: boolean;
}

export async function runReport(files: string[], flags: ReportFlags): Promise<number> {
  const terminal = new Terminal();
  const log = createLog(flags.logFormat, (line) => terminal.write(line));
  const stop = stopOnSignals(log);
  const comparison = comparisonOf(flags);
  const settings = await pipelineSettings(flags, [
    ["output.drop_flat", false],
    ["output.emit", "rows"],
  ]);
  settings.plan.report = { against: flags.against };
  const opened = resolveInputs(files.length > 0 ? files : ["-"]);
  const { first, inputs } = await peek(opened, settings.plan.maxLineBytes, stop);
  const scoredNow = flags.rescore || !isScored(first);
  const builder = new ReportBuilder(settings, scoredNow, comparison);
  let rejected = 0;
  const listener: Listener = { onGroup: (group) => builder.add(group), onRejected: () => rejected++ };
  const spool = new Spool();
  let notes: string[] = [];
  if (scoredNow) {
    const pipeline = await Pipeline.start(settings, log);
    await scoreDump(pipeline, inputs, spool, listener);
    await pipeline.close();
  } else
    notes = await readScored(
      plainRecords(inputs, settings.plan.maxLineBytes, stop),
      new RowReader(settings.plan.map, flags.against),
      listener,
    );
  const report = builder.report({ files, file_count: files.length, rejected, notes });
  checkOldField(report, rowsIn(first)[0]);
  if (flags.output) writeFileSync(flags.output as string, flags.json ? JSON.stringify(report) : pageOf(report));
  else await print(JSON.stringify(report));
  return 0;
}

function comparisonOf({ against, rightAbove }: ReportFlags): Comparison | undefined {
  if (against === undefined && rightAbove !== undefined) throw new ConfigError("--right-above belongs to --against");
  if (rightAbove !== undefined && !Number.isFinite(rightAbove)) throw new ConfigError("--right-above takes a number");
  return against === undefined ? undefined : { field: against, rightAbove: Number(rightAbove ?? 0) };
}
