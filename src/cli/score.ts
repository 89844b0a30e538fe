import { fstatSync, type Stats, statSync } from "node:fs";
import { isatty } from "node:tty";
import { Command, Option } from "commander";
import { Pipeline } from "../config/pipeline.js";
import type { Settings } from "../config/settings.js";
import { ConfigError } from "../core/errors.js";
import { jsonOrText } from "../core/json.js";
import type { Log } from "../core/log.js";
import type { Rejection } from "../core/records.js";
import { type OpenedInput, resolveInputs } from "../io/inputs.js";
import { groupWriter, rejectionWriter } from "../io/output.js";
import { ClosedPipe, outputFile, Sink, standardOutput } from "../io/sink.js";
import { createLog, type LogFormat } from "../telemetry/log.js";
import { Exit } from "./exit.js";
import { mapOverrides, type Override, type RewardFlags, repeatable, settingsFrom, withRewardFlags } from "./flags.js";
import { progressLine, summary } from "./summary.js";
import { Terminal } from "./terminal.js";

interface ScoreFlags extends RewardFlags {
  output?: string;
  rejects?: string;
  groupSize?: number;
  advantage?: string;
  workers?: number;
  metricsPort?: number;
  maxLineBytes?: number;
  map?: string[];
  keep?: string[];
  emit?: string;
  dropFlat?: boolean;
  logFormat: LogFormat;
}

const MAX_LOGGED_REJECTIONS = 20;

export function scoreCommand(): Command {
  return withRewardFlags(new Command("score"))
    .description("score rollouts in JSON Lines, and write a row for each")
    .argument("[files...]", "files, folders, or - for standard input")
    .option("--group-size <n>", "close a group once it has this many rollouts", jsonOrText)
    .option("--advantage <name>", "the estimator, or none (default: grpo)")
    .option("-o, --output <file>", "write to a file instead of standard output")
    .option("--emit <what>", "rows, or groups for one record a group (default: rows)")
    .option("--keep <fields>", "input fields to carry into the rows, or all", repeatable)
    .option("--drop-flat", "leave out groups whose rewards are all equal")
    .option("--map <field=path>", "where the input has a field, such as reference=gold.answer", repeatable)
    .option("--rejects <file>", "save rejected lines, with the reasons")
    .option("--max-line-bytes <size>", "reject longer lines (default: 16MiB)", jsonOrText)
    .option("--workers <n>", "threads that parse and score (default: one a core, at most 8)", jsonOrText)
    .option("--metrics-port <n>", "serve Prometheus metrics on this port", jsonOrText)
    .addOption(
      new Option("--log-format <format>", "of messages on standard error").choices(["text", "json"]).default("text"),
    )
    .addHelpText("after", "\nExample:\n  rollscore score rollouts.jsonl --reward gsm8k --group-size 8 -o rows.jsonl")
    .action(async (files: string[], flags: ScoreFlags) => {
      process.exitCode = await scoreFiles(files, flags);
    });
}

async function scoreFiles(files: string[], flags: ScoreFlags): Promise<number> {
  const terminal = new Terminal();
  const log = createLog(flags.logFormat, (line) => terminal.write(line));
  const stop = stopOnSignals(log);
  const settings = await settingsFrom(flags, overridesOf(flags));
  if (files.length === 0 && isatty(0)) throw new ConfigError("name a file to score, or pipe rollouts in");
  const inputs = resolveInputs(files.length > 0 ? files : ["-"]);

  const pipeline = await Pipeline.start(settings, log);
  const { tally, credits } = pipeline;
  stop.addEventListener("abort", () => credits.close());
  if (stop.aborted) credits.close();
  try {
    await serveMetrics(pipeline, settings, log);
    const { rows, rejects } = openSinks(flags, inputs, () => credits.hold());
    const sinks = rejects === undefined ? [rows] : [rows, rejects];
    const started = performance.now();
    const seconds = (): number => (performance.now() - started) / 1000;
    // Rows on the same screen would tear the progress line.
    if (flags.output !== undefined || !isatty(1)) terminal.showProgress(() => progressLine(tally, seconds()));

    const scoring = pipeline
      .admit(inputs)
      .pipe(pipeline.score(reporter(log, rejects)), pipeline.collect(), pipeline.finish())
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

function overridesOf(flags: ScoreFlags): Override[] {
  const kept = flags.keep?.flatMap((list) => list.split(",")).map((name) => name.trim());
  return [
    ["group.size", flags.groupSize],
    ["advantage.estimator", flags.advantage],
    ["scoring.workers", flags.workers],
    ["metrics.port", flags.metricsPort],
    ["input.max_line_bytes", flags.maxLineBytes],
    ["output.emit", flags.emit],
    ["output.drop_flat", flags.dropFlat],
    ["output.keep", kept?.includes("all") ? "all" : kept],
    ...mapOverrides(flags.map),
  ];
}

/** The first SIGINT or SIGTERM drains. Another gives up on what is in flight. */
function stopOnSignals(log: Log): AbortSignal {
  const stop = new AbortController();
  let firstAt = 0;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      if (!stop.signal.aborted) {
        firstAt = performance.now();
        log.info(`${signal}: finishing what has been read; send it again to stop at once`);
        stop.abort();
        // A launcher such as npm passes on a Ctrl-C that the terminal has already delivered.
      } else if (performance.now() - firstAt > 100) process.exit(Exit.unfinished);
    });
  }
  return stop.signal;
}

async function serveMetrics({ tally }: Pipeline, { metrics, scoring }: Settings, log: Log): Promise<void> {
  if (metrics.port === undefined) return;
  const { metricsRegistry } = await import("../telemetry/metrics.js");
  const server = await import("../telemetry/metrics-server.js");
  log.info(
    `metrics on ${await server.serveMetrics(metricsRegistry(tally, scoring.workers), metrics.host, metrics.port)}`,
  );
}

function openSinks(flags: ScoreFlags, inputs: OpenedInput[], hold: () => () => void): { rows: Sink; rejects?: Sink } {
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

function reporter(log: Log, rejects: Sink | undefined): (rejection: Rejection) => void {
  const save = rejects && rejectionWriter(rejects);
  let count = 0;
  let loggedAt = 0;
  return (rejection) => {
    save?.(rejection);
    if (rejection.continues) return;
    // After the first few, one a second: enough to notice a new fault days into a run.
    if (++count > MAX_LOGGED_REJECTIONS && performance.now() - loggedAt < 1000) return;
    loggedAt = performance.now();
    log.warn(`${rejection.file}, line ${rejection.line}: ${rejection.reason}`);
    if (count === MAX_LOGGED_REJECTIONS)
      log.warn("further rejections are counted, but few are shown; --rejects FILE saves all");
  };
}
