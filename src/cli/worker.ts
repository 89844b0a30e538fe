import { Command } from "commander";
import { Pipeline } from "../config/pipeline.js";
import { ConfigError } from "../core/errors.js";
import { AppendedFiles } from "./appended-files.js";
import { Exit } from "./exit.js";
import { serveMetrics } from "./metrics-port.js";
import { natsUrl, type PipelineFlags, pipelineSettings, withPipelineFlags } from "./pipeline-flags.js";
import { rejectionReporter } from "./rejections.js";
import { stopOnSignals } from "./signals.js";
import { summaries } from "./summary.js";
import { voiceIn } from "./voice.js";

interface WorkerFlags extends PipelineFlags {
  nats?: string;
}

export function workerCommand(): Command {
  return withPipelineFlags(new Command("worker"))
    .description("score what rollscore serve --nats takes in, as one node of many")
    .option(
      "--nats <url>",
      "the NATS servers, with commas between; ROLLSCORE_NATS keeps secrets out of the process list",
    )
    .addHelpText("after", "\nExample:\n  rollscore worker --nats nats://127.0.0.1:4222 --reward code --group-size 8")
    .action(async (flags: WorkerFlags) => {
      await work(flags);
      process.exitCode = Exit.finished;
    });
}

async function work(flags: WorkerFlags): Promise<void> {
  const { log, say } = voiceIn(flags.logFormat);
  const stop = stopOnSignals(log);
  const settings = await pipelineSettings(flags, [natsUrl(flags.nats)]);
  if (settings.nats.url === undefined) throw new ConfigError("a worker needs --nats URL");
  const files = new AppendedFiles(flags, settings);
  const [{ joinDeployment }, { Worker }] = await Promise.all([
    import("../cluster/deployment.js"),
    import("../cluster/worker.js"),
  ]);
  // Rewards load first: a worker that cannot load them must not set a deployment's configuration.
  const pipeline = await Pipeline.start(settings, log);
  const started = performance.now();
  try {
    const deployment = await joinDeployment(settings, log);
    await serveMetrics(pipeline, log);
    const worker = await Worker.join({ deployment, pipeline, log, onRejected: rejectionReporter(log, files.rejects) });
    await Promise.race([
      worker.run(stop),
      worker.failed,
      deployment.broker.failed,
      ...files.sinks.map((sink) => sink.failed),
    ]);
    await Promise.all([deployment.broker.close(), ...files.sinks.map((sink) => sink.close())]);
  } finally {
    await pipeline.close();
  }
  const report = summaries(pipeline.monitor, (performance.now() - started) / 1000);
  say(report);
}
