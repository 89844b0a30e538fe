// GET /report: the report on what has lately been recorded.
import type { FastifyInstance } from "fastify";
import { asBuffer } from "../../util/bytes.js";
import { HttpError } from "../errors.js";
import { queryOf, send } from "../exchange.js";
import type { Service } from "../service.js";

const HTML_TYPE = "text/html; charset=utf-8";
const NOTHING_YET = `<!doctype html>
<html lang="en"><meta http-equiv="refresh" content="5"><meta name="color-scheme" content="light dark">
<title>rollscore report</title><p>Nothing has been recorded yet, or nothing of this run. This page reloads until something is.</p></html>`;

export function reportRoutes(app: FastifyInstance, service: Service): void {
  // It is relative, so that it holds behind a proxy's prefix.
  app.get("/", (_request, reply) => reply.redirect("report"));
  app.get("/report", async (request, reply) => {
    const { run } = queryOf(request, ["run"]);
    const { report } = service.options;
    if (report === undefined) {
      throw new HttpError(404, "there is no report unless the server has --record FOLDER; see /openapi.json");
    }
    const page = await report(run);
    send(
      service,
      reply.header("cache-control", "no-store"),
      page ? asBuffer(page) : Buffer.from(NOTHING_YET),
      HTML_TYPE,
    );
    return reply;
  });
}
