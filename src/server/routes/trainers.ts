// POST /get_reward and POST /slime: the protocols of OpenRLHF and slime, neither of which can carry null.
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Route, ScoredRollout } from "../../core/batch.js";
import { occasionally } from "../../core/log.js";
import { scoresOf } from "../../core/row.js";
import { oneRecord } from "../../io/records.js";
import { readBody } from "../body.js";
import { HttpError } from "../errors.js";
import { letIn, queryOf, send } from "../exchange.js";
import type { Service } from "../service.js";

const ROUTES = { openrlhf: "/get_reward", slime: "/slime" } as const;

export function trainerRoutes(app: FastifyInstance, service: Service): void {
  const { settings, fallbacks, options } = service;
  const isDue = occasionally();

  const rewardOf = (rollout: ScoredRollout, route: string): number => {
    if (rollout.reward !== null) return rollout.reward;
    fallbacks.add(route);
    if (isDue()) {
      const what = `${route} answered ${settings.fallback} for an unscored rollout (${fallbacks.get(route)} so far)`;
      options.log.warn(`${what}: ${whyUnscored(rollout)}`);
    }
    return settings.fallback;
  };

  const serve = (protocol: keyof typeof ROUTES, replyTo: (rewards: number[], rollouts: ScoredRollout[]) => unknown) => {
    const route = ROUTES[protocol];
    fallbacks.add(route, 0);
    app.post(route, async (request: FastifyRequest, reply: FastifyReply) => {
      const { run, task } = queryOf(request, ["run", "task"]);
      const charge = letIn(service, request);
      try {
        const records = oneRecord(await readBody(request.raw, charge, settings));
        const { scoreLane, pipeline } = service.run(run);
        const scored = await scoreLane.score({
          records,
          protocol,
          task,
          abandoned: () => request.raw.socket.destroyed,
        });
        if (scored === undefined) return reply.hijack();
        const { rejection, rollouts, routes } = scored;
        if (rejection !== undefined) {
          const field = /^"([\w[\]]+)"/.exec(rejection.reason)?.[1];
          throw new HttpError(rejection.pastLimit ? 413 : 400, rejection.reason, { field });
        }
        for (const [index, rollout] of rollouts.entries()) pipeline.tally.addRow(routes[index] as Route, rollout);
        const rewards = rollouts.map((rollout) => rewardOf(rollout, route));
        send(service, reply, Buffer.from(JSON.stringify(replyTo(rewards, rollouts))));
        return reply;
      } finally {
        charge.release();
      }
    });
  };

  serve("slime", ([reward]) => reward);
  serve("openrlhf", (rewards, rollouts) => ({
    rewards,
    scores: rewards,
    extra_logs: { unscored: rollouts.map(({ reward }) => Number(reward === null)) },
  }));
}

function whyUnscored(rollout: ScoredRollout): string {
  for (const [term, score] of Object.entries(scoresOf(rollout))) {
    if (score.status === "failed") return `${term} failed (${score.code}): ${score.message}`;
  }
  return "no term applied to it";
}
