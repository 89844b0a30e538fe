import type { Pipeline } from "../pipeline/pipeline.js";
import type { Log } from "../util/log.js";

/** Serves metrics on `--metrics-port`, if it was given. */
export async function serveMetrics({ monitor, settings }: Pipeline, log: Log): Promise<void> {
  const { host, port } = settings.metrics;
  if (port === undefined) return;
  const server = await import("../telemetry/metrics-server.js");
  log.info(`metrics on ${await server.serveMetrics(monitor, host, port, settings.server.allowed_hosts)}`);
}
