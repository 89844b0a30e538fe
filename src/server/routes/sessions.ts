// What NeMo Gym calls around /verify. No state is kept for a session.

import type { FastifyInstance } from "fastify";
import { isObject, type Json, type JsonObject, parseJson, valueAt } from "../../util/json.js";
import { sumOf } from "../../util/lists.js";
import { readBody } from "../body.js";
import { unreadable } from "../errors.js";
import { letIn } from "../exchange.js";
import type { Service } from "../service.js";

const REPLIES: Record<string, (body: Json) => JsonObject> = {
  "/seed_session": sessionIn,
  "/close_session": sessionIn,
  "/aggregate_metrics": meansIn,
};

export function sessionRoutes(app: FastifyInstance, service: Service): void {
  for (const [route, replyTo] of Object.entries(REPLIES)) {
    app.post(route, async (request) => {
      const charge = letIn(service, request);
      return readBody(request.raw, charge, service.settings)
        .then((body) => replyTo(parseJson(body.toString() || "{}")))
        .catch(unreadable)
        .finally(() => charge.release());
    });
  }
  app.get("/reverify_mode", async (_, reply) => reply.type("application/json").send(`"stateless"`));
}

function sessionIn(body: Json): JsonObject {
  const id = valueAt(body, ["resources_session_id"]);
  return typeof id === "string" ? { resources_session_id: id } : {};
}

function meansIn(body: Json): JsonObject {
  const replies = [valueAt(body, ["verify_responses"])].flat().filter(isObject);
  const measured = replies.filter(({ mask_sample }) => mask_sample !== true);
  const mean = (name: string, among: JsonObject[]) => sumOf(among, (reply) => Number(reply[name])) / among.length;
  const terms = Object.keys(replies[0]?.reward_components ?? {});
  const means = {
    "mean/reward": mean("reward", measured),
    ...Object.fromEntries(terms.map((name) => [`mean/reward_${name}`, mean(`reward_${name}`, measured)])),
    "mean/accuracy": mean("accuracy", measured),
    "mean/unscored": mean("unscored", replies),
  };
  return { agent_metrics: means, key_metrics: means };
}
