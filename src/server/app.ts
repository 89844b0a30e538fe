import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from "fastify";
import { Counts } from "../telemetry/totals.js";
import { ConfigError, clip, messageOf } from "../util/errors.js";
import { addressOf } from "../util/origin.js";
import { HttpError, withStatus } from "./errors.js";
import type { Guard } from "./guard.js";
import { groupsRoutes } from "./routes/groups.js";
import { reportRoutes } from "./routes/report.js";
import { rolloutsRoute } from "./routes/rollouts.js";
import { rubricsRoute } from "./routes/rubrics.js";
import { scoreRoute } from "./routes/score.js";
import { sessionRoutes } from "./routes/sessions.js";
import { PROBES, statusRoutes } from "./routes/status.js";
import { trainerRoutes } from "./routes/trainers.js";
import type { Service } from "./service.js";

interface Listening {
  address: string;
  /** Waits a little for replies that are still being read. */
  close(): Promise<void>;
}

const ROUTES = [
  scoreRoute,
  rolloutsRoute,
  groupsRoutes,
  rubricsRoute,
  trainerRoutes,
  sessionRoutes,
  statusRoutes,
  reportRoutes,
];
/** Trainers open thousands of connections in the same instant. The system may cap this. */
const BACKLOG = 8192;
/** How long the rest of a refused body is read and thrown away. A client that is cut off while sending sees no reply. */
const DISCARD_MS = 10_000;
const CLOSE_MS = 2000;

export async function listen(service: Service, guard: Guard): Promise<Listening> {
  const { host, port } = service.settings;
  const app = createApp(service, guard);
  try {
    await app.listen({ host, port, backlog: BACKLOG });
  } catch (error) {
    throw new ConfigError(`cannot listen on ${addressOf(host, port)}: ${messageOf(error)}`);
  }
  return {
    address: addressOf(host, (app.server.address() as AddressInfo).port),
    async close() {
      // A connection becomes idle only once its last reply is out.
      const sweep = setInterval(() => app.server.closeIdleConnections(), 10);
      await Promise.race([app.close(), sleep(CLOSE_MS, undefined, { ref: false })]);
      clearInterval(sweep);
      app.server.closeAllConnections();
    },
  };
}

function createApp(service: Service, guard: Guard): FastifyInstance {
  // TCP keep-alive is what notices a silent consumer or uploader whose machine has gone.
  const app = fastify({ http: { keepAlive: true, keepAliveInitialDelay: 30_000 }, keepAliveTimeout: 600_000 });
  // Routes read their own bodies, since only workers parse rollouts.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _body, done) => done(null));

  app.addHook("onRequest", (request, _reply, done) => done(guard(request.headers, PROBES.test(request.url))));
  app.addHook("onResponse", ({ routeOptions }, reply, done) => {
    const route = routeOptions.url ?? "other";
    const counts = service.responses.get(route) ?? new Counts();
    service.responses.set(route, counts);
    counts.add(reply.statusCode);
    done();
  });
  app.setErrorHandler((error, request, reply) => refuse(asHttpError(withStatus(error), service), request, reply));
  app.setNotFoundHandler(({ method, url }) => {
    throw new HttpError(404, `there is no ${method} ${clip(url.split("?")[0] ?? "", 80)}; see /openapi.json`);
  });

  for (const routes of ROUTES) routes(app, service);
  return app;
}

function asHttpError(error: unknown, service: Service): HttpError {
  if (error instanceof HttpError) return error;
  const { statusCode = 500, stack } = error as { statusCode?: number; stack?: string };
  if (statusCode >= 500) service.engine.log.error(`a request failed: ${stack}`);
  return new HttpError(statusCode, messageOf(error));
}

function refuse({ status, message, details }: HttpError, { raw }: FastifyRequest, reply: FastifyReply): void {
  if (status === 429 || status === 503) reply.header("retry-after", "1");
  if (status === 401) reply.header("www-authenticate", 'Basic realm="rollscore"');
  reply.code(status).send({ error: message, ...details });
  if (raw.resume().complete) return;
  const { socket } = raw;
  const deadline = setTimeout(() => socket.destroy(), DISCARD_MS);
  raw.once("close", () => clearTimeout(deadline));
}
