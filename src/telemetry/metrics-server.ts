import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { ConfigError, messageOf } from "../util/errors.js";
import { addressOf, foreignOrigin, isLoopback } from "../util/origin.js";
import type { Gauges } from "./metrics.js";
import { metricsRegistry } from "./metrics.js";
import type { Monitor } from "./monitor.js";

/** Serves `/metrics` until the process ends, and returns its address. */
export async function serveMetrics(
  monitor: Monitor,
  gauges: Gauges,
  host: string,
  port: number,
  allowedHosts: readonly string[],
): Promise<string> {
  const registry = metricsRegistry(monitor, gauges);
  const server = createServer(async (request, response) => {
    const refusal = foreignOrigin(request.headers, isLoopback(host) ? allowedHosts : undefined);
    if (refusal !== undefined) return response.writeHead(403).end(`${refusal}\n`);
    if (request.url?.split("?")[0] !== "/metrics") return response.writeHead(404).end("see /metrics\n");
    return response.writeHead(200, { "content-type": registry.contentType }).end(await registry.metrics());
  });
  try {
    await once(server.listen(port, host).unref(), "listening");
  } catch (error) {
    throw new ConfigError(`cannot serve metrics: ${messageOf(error)}`);
  }
  return `${addressOf(host, (server.address() as AddressInfo).port)}/metrics`;
}
