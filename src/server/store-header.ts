// Tells a client whether the store that took its rollouts is still there.
import type { FastifyReply } from "fastify";
import type { Run } from "../runs/run.js";
import { HttpError } from "./errors.js";
import type { Service } from "./service.js";

export const STORE_HEADER = "rollscore-store";

/**
 * Names the run's store in the reply, and refuses a request that names another: its client must first send again what
 * the other had. With `-o` nothing is named, since no client can know which groups are in the file.
 */
export function checkStore(service: Service, { outbox }: Run, { request, raw }: FastifyReply): void {
  const store = service.options.writesFile ? undefined : outbox.storeId;
  if (store !== undefined) raw.setHeader(STORE_HEADER, store);
  const expected = request.headers[STORE_HEADER];
  if (expected === undefined || expected === store) return;
  throw new HttpError(412, `${STORE_HEADER}: that store is another run's, or was lost in a restart`, {
    field: STORE_HEADER,
  });
}
