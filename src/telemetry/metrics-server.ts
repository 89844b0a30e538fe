import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Registry } from "prom-client";
import { ConfigError, messageOf } from "../core/errors.js";

/** Serves `/metrics` until the process ends, and returns its address. */
export async function serveMetrics(registry: Registry, host: string, port: number): Promise<string> {
  const server = createServer(async (request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return response.writeHead(404).end("see /metrics\n");
    return response.writeHead(200, { "content-type": registry.contentType }).end(await registry.metrics());
  });
  try {
    await once(server.listen(port, host).unref(), "listening");
  } catch (error) {
    throw new ConfigError(`cannot serve metrics: ${messageOf(error)}`);
  }
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/metrics`;
}
