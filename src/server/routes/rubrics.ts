// GET /v1/rubrics: what an adapter must know before it scores, to name its metrics and to keep groups whole.

import type { FastifyInstance } from "fastify";
import { router } from "../../rewards/router.js";
import { unlessFails } from "../../util/errors.js";
import { queryOf } from "../exchange.js";
import type { Service } from "../service.js";

export function rubricsRoute(app: FastifyInstance, { engine }: Service): void {
  const { rubrics } = engine.settings.plan;
  const route = router(rubrics.map(({ task }) => task));
  app.get("/v1/rubrics", async (request) => {
    const { task: asked } = queryOf(request, ["run", "task"]);
    const selected = unlessFails(() => route(asked));
    return {
      rubrics: rubrics.map(({ task, terms }, at) => {
        const groupTerms = engine.executor.resumer?.groupTerms(at);
        return {
          task,
          selected: at === selected,
          terms: terms.map(({ name, weight }, index) => ({ name, weight, needs_group: groupTerms?.[index] === true })),
        };
      }),
    };
  });
}
