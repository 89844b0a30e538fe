// Runs `rollscore report`, from the first signal handler to the exit status.

import { isatty } from "node:tty";
import { termName } from "../../../config/expand.js";
import type { Settings } from "../../../config/settings.js";
import { withEveryGroup } from "../../../config/settings.js";
import { resolveInputs } from "../../../io/read/inputs.js";
import { plainRecords } from "../../../io/read/plain-records.js";
import type { ByteInput } from "../../../io/read/readers.js";
import { inputCredits } from "../../../pipeline/credits.js";
import { Engine } from "../../../pipeline/engine.js";
import { readOptions, referencesOf, supportingFiles } from "../../../pipeline/input.js";
import { Stream } from "../../../pipeline/stream.js";
import { unjoinedNote } from "../../../records/references.js";
import type { Comparison } from "../../../report/audit/against.js";
import { ReportBuilder } from "../../../report/build.js";
import { type Listener, scoreDump } from "../../../report/input/dump.js";
import { firstRecord, holdsNoRollouts, rereadable } from "../../../report/input/first-record.js";
import { isScored, rowsIn } from "../../../report/input/row-schema.js";
import { RowReader } from "../../../report/input/rows.js";
import { readScored } from "../../../report/input/scored.js";
import { checkOldField, oldFieldWatcher } from "../../../report/old-field.js";
import type { Report } from "../../../report/shape.js";
import { counted } from "../../../report/words.js";
import { printable } from "../../../telemetry/log.js";
import { ConfigError } from "../../../util/errors.js";
import { type Json, valueAt } from "../../../util/json.js";
import type { Log } from "../../../util/log.js";
import { tuneCompiler } from "../../compiler.js";
import { Exit } from "../../exit.js";
import { pipelineSettings } from "../../pipeline-flags.js";
import { rejectionReporter } from "../../rejections.js";
import { stopOnSignals } from "../../signals.js";
import { progressLine, summary } from "../../summary.js";
import type { Voice } from "../../voice.js";
import { voiceIn } from "../../voice.js";
import type { ReportFlags } from "./flags.js";
import { openLists, ReportOutput } from "./output.js";

const NAMED_FILES = 10;

interface Context extends Voice {
  settings: Settings;
  inputs: ByteInput[];
  stop: AbortSignal;
}

/** Returns the exit status. */
export async function runReport(files: string[], flags: ReportFlags): Promise<number> {
  const { terminal, log, say } = voiceIn(flags.logFormat);
  const stop = stopOnSignals(log);
  const comparison = comparisonOf(flags);
  const settings = await reportSettings(flags);
  if (files.length === 0 && isatty(0)) throw new ConfigError("name a scored run or a raw dump, or pipe one in");
  const supporting = supportingFiles(settings, flags.config);
  const opened = await withoutReports(
    resolveInputs(files.length > 0 ? files : ["-"], supporting),
    files,
    settings,
    log,
  );
  const inUse = [...opened.map(({ stats }) => stats), ...supporting];
  const output = new ReportOutput(flags, inUse);
  const lists = await openLists(flags, comparison, inUse);
  const inputs = await Promise.all(opened.map((input) => rereadable(input, stop)));
  const context = { settings, inputs, stop, log, terminal, say };

  const first = await firstRecord(inputs, { ...readOptions(settings), stop });
  const [firstRow] = rowsIn(first);
  const scoredNow = !isScored(first);
  const builder = new ReportBuilder(settings, scoredNow, comparison, lists);
  const reportRejection = rejectionReporter(log, output.rejects);
  const watchOldField = comparison && oldFieldWatcher(comparison.field, log);
  let rejected = 0;
  const listener: Listener = {
    onGroup(group) {
      watchOldField?.(group);
      builder.add(group);
    },
    onRejected(rejection) {
      if (!rejection.continues) rejected++;
      reportRejection(rejection);
    },
  };
  const notes = scoredNow ? [] : notesOnUnusedFlags(flags, settings, firstRow);
  try {
    if (scoredNow) notes.push(...(await fromDump(context, listener)));
    else notes.push(...(await fromRows(context, listener, () => builder.rollouts)));
  } finally {
    terminal.hideProgress();
    await output.rejects?.close();
  }
  if (stop.aborted) throw new Error("stopped before the end of the input");
  if (builder.rollouts === 0) {
    log.error("the input has no rollouts");
    return Exit.incomplete;
  }

  const names = inputs.map(({ name }) => name);
  const report = builder.report({ files: names.slice(0, NAMED_FILES), file_count: names.length, rejected, notes });
  checkOldField(report, firstRow);
  for (const list of lists) await list.close();
  const written = [flags.prompts, flags.changes].map((path) => path && `Wrote ${path}.`);
  const outcomes = [...written, await output.write(report)].filter(Boolean);
  say(printable([...findingLines(report), ...outcomes, ""].join("\n")));
  return rejected > 0 || report.all.signal.mean_reward === null ? Exit.incomplete : Exit.finished;
}

/** A folder may hold what earlier reports on it wrote. A file that is `named` is always read. */
async function withoutReports<Input extends ByteInput>(
  inputs: Input[],
  named: string[],
  settings: Settings,
  log: Log,
): Promise<Input[]> {
  const kept: Input[] = [];
  for (const input of inputs) {
    const isInFolder = input.path !== undefined && !named.includes(input.path);
    if (isInFolder && (await holdsNoRollouts(input, readOptions(settings))))
      log.info(`skipped ${input.name}, which has no rollouts`);
    else kept.push(input);
  }
  return kept;
}

function comparisonOf({ against, rightAbove, changes }: ReportFlags): Comparison | undefined {
  if (against === undefined && changes !== undefined) throw new ConfigError("--changes needs --against FIELD");
  if (against === undefined && rightAbove !== undefined) throw new ConfigError("--right-above belongs to --against");
  if (rightAbove !== undefined && !Number.isFinite(rightAbove)) throw new ConfigError("--right-above takes a number");
  return against === undefined ? undefined : { field: against, rightAbove: Number(rightAbove ?? 0.5) };
}

async function reportSettings(flags: ReportFlags): Promise<Settings> {
  const settings = withEveryGroup(await pipelineSettings(flags));
  const whole = flags.prompts !== undefined || flags.changes !== undefined;
  const extraFields = { kind: "facts", against: flags.against, whole } as const;
  return { ...settings, plan: { ...settings.plan, timed: false, extraFields } };
}

/** A scored run is never scored again, and nobody must take it that it was. */
function notesOnUnusedFlags(
  { reward, option, config }: ReportFlags,
  { input }: Settings,
  row: Json | undefined,
): string[] {
  if (option !== undefined || (reward !== undefined && valueAt(row, ["scores", termName(reward)]) === undefined)) {
    throw new ConfigError("this run is already scored, so it takes no other reward; report on the raw dump instead");
  }
  const notes: string[] = [];
  if (config !== undefined)
    notes.push("This run was already scored. The configuration gave only weights and the estimator.");
  if (input.references !== undefined)
    notes.push("This run was already scored. The references are only shown beside it.");
  return notes;
}

async function fromDump(context: Context, listener: Listener): Promise<string[]> {
  const { settings, inputs, stop, log, terminal, say } = context;
  const engine = await Engine.start(settings, log);
  tuneCompiler(settings.plan);
  const stream = new Stream(engine, { live: inputs.some(({ live }) => live), credits: inputCredits(settings, stop) });
  const started = performance.now();
  const seconds = (): number => (performance.now() - started) / 1000;
  terminal.showProgress(() => progressLine(stream.tally, seconds()));
  await scoreDump(stream, inputs, listener).finally(() => engine.close());
  say(`${summary(stream.tally, seconds())}\n`);
  const { unjoined } = stream.tally;
  return unjoined > 0 ? [unjoinedNote(counted(unjoined, "rollout"))] : [];
}

async function fromRows(context: Context, listener: Listener, rollouts: () => number): Promise<string[]> {
  const { settings, inputs, stop, terminal } = context;
  const reader = new RowReader({ ...settings.plan, references: await referencesOf(settings) });
  tuneCompiler(settings.plan);
  terminal.showProgress(() => counted(rollouts(), "rollout"));
  return readScored(plainRecords(inputs, { ...readOptions(settings), stop }), reader, listener, settings.group.size);
}

function findingLines({ all, source }: Report): string[] {
  const lines = all.findings.map(({ severity, headline }) => `${severity.padEnd(8)} ${headline}.`);
  return [...lines, ...source.notes.map((note) => `note     ${note}`)].map((line) => line.replace(/\s/g, " "));
}
