// The routes that tell of the server itself.
import type { FastifyInstance } from "fastify";
import { shuttingDown } from "../../runs/refusal.js";
import { metricsRegistry } from "../../telemetry/metrics.js";
import { HttpError } from "../errors.js";
import type { Service } from "../service.js";

/** Probes have no way to send a token. */
export const PROBES = /^\/(?:healthz|readyz)(?:\?|$)/;

export function statusRoutes(app: FastifyInstance, service: Service): void {
  const registry = metricsRegistry(service.engine.monitor, {
    pool: service.engine.executor.load,
    server: service.load,
  });
  app.get("/metrics", async (_, reply) => reply.type(registry.contentType).send(await registry.metrics()));
  app.get("/healthz", async () => ({ status: "ok" }));
  app.get("/readyz", async () => {
    if (service.draining.aborted) throw shuttingDown();
    const { trouble } = service;
    if (trouble !== undefined) throw new HttpError(503, trouble);
    return { status: "ready", config_hash: service.engine.settings.configHash };
  });
  app.get("/openapi.json", async () => (await import("../openapi.js")).OPENAPI);
}
