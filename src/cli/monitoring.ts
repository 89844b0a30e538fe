import type { Engine } from "../pipeline/engine.js";
import type { Gauges } from "../telemetry/metrics.js";

/** Writes to `--tensorboard`, if it was given. Call it before anything is scored. */
export async function openTensorBoard({ settings, monitor, log }: Engine): Promise<void> {
  const folder = settings.metrics.tensorboard;
  if (folder === undefined) return;
  const { TensorBoard } = await import("../telemetry/tensorboard.js");
  monitor.observers.push(new TensorBoard(folder, monitor.rubrics, log));
}

/** Serves metrics on `--metrics-port`, if it was given. */
export async function openMetricsPort(engine: Engine, server?: Gauges["server"]): Promise<void> {
  const { metrics, server: own } = engine.settings;
  if (metrics.port === undefined) return;
  const { serveMetrics } = await import("../telemetry/metrics-server.js");
  const gauges = { pool: engine.executor.load, server };
  const address = await serveMetrics(engine.monitor, gauges, metrics.host, metrics.port, own.allowed_hosts);
  engine.log.info(`metrics on ${address}`);
}
