import { Command } from "commander";
import { refuseWholeSteps } from "../../pipeline/whole-steps.js";
import { ConfigError } from "../../util/errors.js";
import { openMetricsPort } from "../monitoring.js";
import { natsUrl, type PipelineFlags, pipelineSettings, withPipelineFlags } from "../pipeline-flags.js";
import { stopOnSignals } from "../signals.js";
import { RECORD_FLAG, standUntilDone } from "../standing.js";
import { voiceIn } from "../voice.js";

interface WorkerFlags extends PipelineFlags {
  nats?: string;
  record?: string;
}

export function workerCommand(): Command {
  return withPipelineFlags(new Command("worker"))
    .description("score what rollscore serve --nats takes in, as one node of many")
    .option(
      "--nats <url>",
      "the NATS servers, with commas between; ROLLSCORE_NATS keeps secrets out of the process list",
    )
    .option(...RECORD_FLAG)
    .addHelpText("after", "\nExample:\n  rollscore worker --nats nats://127.0.0.1:4222 --reward code --group-size 8")
    .action(work);
}

async function work(flags: WorkerFlags): Promise<void> {
  const voice = voiceIn(flags.logFormat);
  const { log } = voice;
  const stop = stopOnSignals(log);
  const settings = await pipelineSettings(flags, [natsUrl(flags.nats), ["server.record", flags.record]]);
  if (settings.nats.url === undefined) throw new ConfigError("a worker needs --nats URL");
  refuseWholeSteps(settings, "uploads");
  const [{ joinDeployment }, { Worker }] = await Promise.all([
    import("../../storage/nats/deployment.js"),
    import("../../storage/nats/worker.js"),
  ]);
  // Rewards load first: a worker that cannot load them must not set a deployment's configuration.
  await standUntilDone(flags, settings, voice, async ({ engine, onRejected, fileFailures, closeFiles }) => {
    const deployment = await joinDeployment(engine.settings, log);
    await openMetricsPort(engine);
    const worker = await Worker.join({ deployment, engine, onRejected });
    await Promise.race([worker.run(stop), worker.failed, deployment.broker.failed, ...fileFailures]);
    await Promise.all([deployment.broker.close(), closeFiles()]);
  });
}
