import type { Engine } from "../pipeline/engine.js";
import type { Gauges } from "../telemetry/metrics.js";

/** Serves metrics on `--metrics-port`, if it was given. */
export async function serveMetrics(
  { monitor, settings, executor, log }: Engine,
  server?: Gauges["server"],
): Promise<void> {
  const { host, port } = settings.metrics;
  if (port === undefined) return;
  const { serveMetrics: serve } = await import("../telemetry/metrics-server.js");
  log.info(
    `metrics on ${await serve(monitor, { pool: executor.load, server }, host, port, settings.server.allowed_hosts)}`,
  );
}
