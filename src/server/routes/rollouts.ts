// POST /v1/rollouts: takes rollouts in, to be delivered with their groups.

import type { FastifyInstance } from "fastify";
import { oneRecord } from "../../io/text/body-records.js";
import { needsWholeSteps } from "../../pipeline/whole-steps.js";
import { Upload } from "../../runs/outcome.js";
import type { Run } from "../../runs/run.js";
import { formatOf, readBody, recordsIn } from "../body.js";
import { badField, HttpError } from "../errors.js";
import { letIn, queryOf, send } from "../exchange.js";
import { longUpload } from "../long-upload.js";
import type { Service } from "../service.js";
import { checkStore } from "../store-header.js";

export function rolloutsRoute(app: FastifyInstance, service: Service): void {
  const { settings } = service;
  app.post("/v1/rollouts", async (request, reply) => {
    const query = queryOf(request, ["run"]);
    const refusal = needsWholeSteps(service.engine.settings, "uploads");
    if (refusal !== undefined) throw new HttpError(400, refusal);
    const format = formatOf(request.raw);
    if (format === "raw") throw new HttpError(415, "only /v1/score takes raw texts");
    const charge = letIn(service, request);
    try {
      const admitting = (): Run => {
        const run = service.run(query.run);
        checkStore(service, run, reply);
        const { congestion } = run.store;
        if (congestion === undefined) return run;
        throw new HttpError(429, `${congestion}; try again later`);
      };
      const run = admitting().name;
      const upload = new Upload();
      if (format === "ndjson" && request.headers["content-length"] === undefined) {
        await longUpload({ request: request.raw, run, upload, charge, service });
      } else {
        const body = await readBody(request.raw, charge, settings);
        const { records } = await recordsIn(body, format, ["rollouts"], settings, charge);
        await admitting().store.add(records ?? oneRecord(body), upload);
        // A JSON body without a list was taken for one rollout. If it is none, the request is what is wrong.
        const only = records === undefined ? upload.rejected[0] : undefined;
        if (only !== undefined && only.code !== "other_content")
          throw badField("rollouts", `expected a list of rollouts, or one rollout: ${only.reason}`);
      }
      send(service, reply.code(202), Buffer.from(JSON.stringify(upload)));
      return reply;
    } finally {
      charge.release();
    }
  });
}
