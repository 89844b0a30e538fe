import { once } from "node:events";
import { Command } from "commander";
import type { RunSettings, Settings } from "../../config/settings.js";
import { refuseWholeSteps } from "../../pipeline/whole-steps.js";
import type { Output } from "../../runs/in-memory.js";
import type { Storage } from "../../runs/store.js";
import { guard } from "../../server/guard.js";
import { ConfigError } from "../../util/errors.js";
import { jsonOrText } from "../../util/json.js";
import type { Log } from "../../util/log.js";
import { openMetricsPort } from "../monitoring.js";
import { natsUrl, type PipelineFlags, pipelineSettings, withPipelineFlags } from "../pipeline-flags.js";
import { stopOnSignals, stopWithStdin } from "../signals.js";
import { RECORD_FLAG, standUntilDone } from "../standing.js";
import { print } from "../terminal.js";
import { voiceIn } from "../voice.js";

interface ServeFlags extends PipelineFlags {
  host?: string;
  port?: number;
  state?: string;
  record?: string;
  nats?: string;
  token?: string;
  allowUnauthenticated?: boolean;
  fallback?: number;
  stopWithStdin?: boolean;
  printAddress?: boolean;
}

/** On shutdown, how long requests that have begun may take to arrive. */
const ARRIVAL_MS = 5000;
/** Once standard input has closed, the whole drain has a deadline, and most of it must be left for the open groups. */
const ORPHAN_ARRIVAL_MS = 1000;

export function serveCommand(): Command {
  return withPipelineFlags(new Command("serve"))
    .description("score rollouts over HTTP")
    .option("--host <address>", "where to listen; any but loopback needs a token (default: 127.0.0.1)")
    .option("--port <n>", "0 picks a free one (default: 8377)", jsonOrText)
    .option("--token <secret>", "what clients must send; ROLLSCORE_TOKEN keeps it out of the process list")
    .option("--allow-unauthenticated", "serve other machines without a token")
    .option(
      "--fallback <reward>",
      "what /get_reward and /slime answer for an unscored rollout (default: an error)",
      jsonOrText,
    )
    .option("--state <folder>", "store uploads and groups there, so that a crash loses nothing")
    .option(...RECORD_FLAG)
    .option("--nats <url>", "store them on NATS JetStream, for rollscore worker to score")
    .option("--stop-with-stdin", "stop when standard input closes, so as not to outlive the parent process")
    .option("--print-address", "print the URL on standard output once it is listening, for the parent process")
    .option("-o, --output <file>", "append finished groups to a file, in the place of /v1/groups")
    .option("--emit <what>", "what -o writes: rows, or groups for one record a group (default: rows)")
    .addHelpText("after", "\nExample:\n  rollscore serve --reward math --group-size 8")
    .action(serve);
}

async function serve(flags: ServeFlags): Promise<void> {
  const voice = voiceIn(flags.logFormat);
  const { log } = voice;
  const orphaned = flags.stopWithStdin ? stopWithStdin() : undefined;
  const stops = [stopOnSignals(log), ...(orphaned ? [orphaned] : [])];
  const settings = await serverSettings(flags);
  const mayCall = guard(settings.server);
  if ([flags.output, settings.server.state, settings.nats.url].filter(Boolean).length > 1) {
    throw new ConfigError("only one of --state, --nats and -o can say where groups are kept");
  }
  if (flags.output ?? settings.server.state ?? settings.nats.url) refuseWholeSteps(settings, "uploads");
  // They load while the threads start.
  const modules = Promise.all([import("../../server/service.js"), import("../../server/app.js")]);
  await standUntilDone(flags, settings, voice, async (standing) => {
    const { engine, output, recorder, onRejected, fileFailures, closeFiles } = standing;
    const [{ Service }, { listen }] = await modules;
    const storage = await storageFor(engine.settings, output, log);
    const report = recorder && new (await import("../../report/live.js")).LiveReport(recorder, settings).page;
    const service = new Service(engine, { storage, writesFile: output !== undefined, report, onRejected });
    await openMetricsPort(engine, service.load);
    const server = await listen(service, mayCall);
    log.info(`listening on ${server.address}`);
    if (flags.printAddress) await print(server.address);

    const failed = Promise.race([service.failed, ...(storage.failed ? [storage.failed] : []), ...fileFailures]);
    await Promise.race([failed, ...stops.map((stop) => stop.aborted || once(stop, "abort"))]);
    await Promise.race([failed, service.drain(orphaned?.aborted ? ORPHAN_ARRIVAL_MS : ARRIVAL_MS)]);
    await Promise.all([server.close(), closeFiles()]);
    await storage.close();
  });
}

async function storageFor(settings: RunSettings, output: Output | undefined, log: Log): Promise<Storage> {
  const { server, nats } = settings;
  if (server.state !== undefined)
    return (await import("../../storage/folder/storage.js")).inFolder(server.state, settings, log);
  if (nats.url !== undefined) return (await import("../../storage/nats/storage.js")).onNats(settings, log);
  return (await import("../../runs/in-memory.js")).inMemory(output);
}

async function serverSettings(flags: ServeFlags): Promise<Settings> {
  const settings = await pipelineSettings(flags, [
    ["server.host", flags.host],
    ["server.port", flags.port],
    ["server.token", flags.token ?? (process.env.ROLLSCORE_TOKEN || undefined)],
    ["server.allow_unauthenticated", flags.allowUnauthenticated],
    ["server.fallback", flags.fallback],
    ["server.state", flags.state],
    ["server.record", flags.record],
    natsUrl(flags.nats),
  ]);
  return { ...settings, plan: { ...settings.plan, timed: true } };
}
