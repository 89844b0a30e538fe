// The protocols of OpenRLHF, slime and NeMo Gym, none of which can carry null.

import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { oneRecord } from "../../io/text/body-records.js";
import type { TrainerProtocol } from "../../model/batch.js";
import type { ScoredRollout } from "../../model/scored.js";
import { MOST_UNSCORED, type UnscoredWindow, WINDOW } from "../../runs/unscored-window.js";
import { occasionally } from "../../util/log.js";
import { readBody } from "../body.js";
import { HttpError } from "../errors.js";
import { letIn, queryOf, send } from "../exchange.js";
import type { Service } from "../service.js";
import type { Answer } from "../trainer-replies.js";
import { toNemoGym, toOpenRlhf, toSlime, whyUnscored } from "../trainer-replies.js";

export function trainerRoutes(app: FastifyInstance, service: Service): void {
  const { settings, fallbacks, engine } = service;
  const isDue = occasionally();

  const rewardsOf = (rollouts: ScoredRollout[], window: UnscoredWindow, route: string): number[] => {
    const { fallback } = settings;
    for (const { reward } of rollouts) window.add(reward === null);
    const unscored = rollouts.filter(({ reward }) => reward === null);
    if (unscored[0] === undefined) return rollouts.map(({ reward }) => reward as number);
    const cause = whyUnscored(unscored[0]);
    if (fallback === undefined || window.overflows) {
      const advice =
        fallback === undefined
          ? "--fallback gives a reward for that"
          : `so were over ${MOST_UNSCORED} of the last ${WINDOW}, so --fallback is not used`;
      if (isDue()) engine.log.error(`${route} answered 502 for an unscored rollout: ${cause}`);
      throw new HttpError(502, `a rollout is unscored (${advice}): ${cause}`);
    }
    fallbacks.add(route, unscored.length);
    if (isDue()) {
      engine.log.warn(
        `${route} answered ${fallback} for an unscored rollout (${fallbacks.get(route)} so far): ${cause}`,
      );
    }
    return rollouts.map(({ reward }) => reward ?? fallback);
  };

  const serve = (protocol: TrainerProtocol, route: string, replyTo: (answer: Answer) => Buffer): void => {
    fallbacks.add(route, 0);
    app.post(route, async (request: FastifyRequest, reply: FastifyReply) => {
      const { run, task } = queryOf(request, ["run", "task"]);
      const charge = letIn(service, request);
      try {
        const records = oneRecord(await readBody(request.raw, charge, settings));
        const { scoreRequests, unscored } = service.run(run);
        const scored = await scoreRequests.score({
          records,
          protocol,
          task,
          abandoned: () => request.raw.socket.destroyed,
        });
        if (scored === undefined) return reply.hijack();
        const { rejection, rollouts } = scored;
        if (rejection !== undefined) {
          const { code, reason, field } = rejection;
          throw new HttpError(code === "past_limit" ? 413 : 400, reason, { field });
        }
        scoreRequests.stream.answer(scored);
        const rewards = rewardsOf(rollouts, unscored, route);
        send(service, reply, replyTo({ rewards, rollouts, request: records.bytes.subarray(records.starts[0]) }));
        return reply;
      } finally {
        charge.release();
      }
    });
  };

  serve("slime", "/slime", toSlime);
  serve("openrlhf", "/get_reward", toOpenRlhf);
  serve("nemo-gym", "/verify", toNemoGym);
}
