// What `serve` and `worker` share: both stand until they are told to stop, and append to their files meanwhile.

import type { Settings } from "../config/settings.js";
import type { Rejection } from "../model/rejection.js";
import { Engine } from "../pipeline/engine.js";
import type { Output } from "../runs/in-memory.js";
import { AppendedFiles } from "./appended-files.js";
import { Exit } from "./exit.js";
import type { PipelineFlags } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { summaries } from "./summary.js";
import type { Voice } from "./voice.js";

interface Standing {
  engine: Engine;
  output: Output | undefined;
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
  const engine = await Engine.start(settings, log);
  const started = performance.now();
  try {
    const { sinks, rejects, output } = new AppendedFiles(flags, engine.settings);
    await work({
      engine,
      output,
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
