// What `serve` and `worker` share: both stand until they are told to stop, and append to their files meanwhile.

import type { Settings } from "../config/settings.js";
import { Recorder } from "../io/write/recorder.js";
import type { Plan } from "../model/plan.js";
import type { Rejection } from "../model/rejection.js";
import { Engine } from "../pipeline/engine.js";
import type { Output } from "../runs/in-memory.js";
import { AppendedFiles } from "./appended-files.js";
import { tuneCompiler } from "./compiler.js";
import { Exit } from "./exit.js";
import { openTensorBoard } from "./monitoring.js";
import type { PipelineFlags } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { summaries } from "./summary.js";
import type { Voice } from "./voice.js";

export const RECORD_FLAG = ["--record <folder>", "save what is scored there, with its texts, for a report"] as const;

interface Standing {
  engine: Engine;
  output: Output | undefined;
  recorder: Recorder | undefined;
  onRejected(rejection: Rejection): void;
  /** Each rejects if one of the files cannot be written. */
  fileFailures: Promise<never>[];
  /** Resolves once all that was written is in them. */
  closeFiles(): Promise<unknown>;
}

/** Starts the engine for `work`. Once that is done, it stops the engine and says what was scored. */
export async function standUntilDone(
  flags: PipelineFlags,
  settings: Settings,
  { log, say }: Voice,
  work: (standing: Standing) => Promise<void>,
): Promise<void> {
  const { record, max_record_bytes } = settings.server;
  const plan: Plan = record === undefined ? settings.plan : { ...settings.plan, extraFields: { kind: "texts" } };
  const engine = await Engine.start({ ...settings, plan }, log);
  tuneCompiler(plan);
  const started = performance.now();
  try {
    const { sinks, rejects, output } = new AppendedFiles(flags, engine.settings);
    const { observers, recorded } = engine.monitor;
    const recorder = record === undefined ? undefined : new Recorder(record, max_record_bytes, recorded, log);
    if (recorder !== undefined) observers.push(recorder);
    await openTensorBoard(engine);
    await work({
      engine,
      output,
      recorder,
      onRejected: rejectionReporter(log, rejects),
      fileFailures: sinks.map((sink) => sink.failed),
      closeFiles: () => Promise.all(sinks.map((sink) => sink.close())),
    });
  } finally {
    await engine.close();
  }
  say(summaries(engine.monitor, (performance.now() - started) / 1000));
  process.exitCode = Exit.finished;
}
