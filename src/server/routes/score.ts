// POST /v1/score: rows for a request's rollouts, in order and at once.

import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { FastifyInstance } from "fastify";
import type { Delivered } from "../../io/arrow/writer.js";
import type { FinishedGroup } from "../../model/group.js";
import { placesAsGiven } from "../../model/group.js";
import type { Row } from "../../model/output.js";
import { UNGROUPED, writeRow } from "../../model/row.js";
import type { ScoredRollout } from "../../model/scored.js";
import type { Stream } from "../../pipeline/stream.js";
import type { ScoredRequest } from "../../runs/score-requests.js";
import { parseJson } from "../../util/json.js";
import { JsonWriter } from "../../util/json-writer.js";
import { now } from "../../util/time.js";
import { ARROW_TYPE, type Format, fieldsIn, formatOf, loanFor, readBody, recordsIn } from "../body.js";
import { badField, HttpError } from "../errors.js";
import { flag, letIn, queryOf, send } from "../exchange.js";
import type { Service } from "../service.js";

const FIELDS = ["rollouts", "advantages"];
const ARROW_BATCH_ROWS = 1024;

/** Writes the row of the request's rollout at an index. */
type RowWriter = (out: JsonWriter, index: number) => void;

export function scoreRoute(app: FastifyInstance, service: Service): void {
  const { settings } = service;
  app.post("/v1/score", async (request, reply) => {
    const query = queryOf(request, ["run", "advantages"]);
    const format = formatOf(request.raw);
    const charge = letIn(service, request);
    const loan = loanFor(request.raw);
    try {
      const body = await readBody(request.raw, charge, settings, loan?.buffer);
      const { records, fields } = await recordsIn(body, format, FIELDS, settings, charge);
      if (records === undefined) throw withoutRollouts(body);
      if (records.format === "json") records.loan = loan;
      const grouped = flag("advantages", fields.advantages ?? query.advantages, false);
      if (grouped && service.engine.settings.estimator === undefined) {
        throw badField("advantages", "this server's estimator is none");
      }

      const { scoreRequests } = service.run(query.run);
      const { stream } = scoreRequests;
      const { resumer } = service.engine.executor;
      if (request.headers["rollscore-batched"] !== undefined && resumer?.needsGroups) {
        const message = "a reward here is given each call's rollouts together, so send one call a request";
        throw new HttpError(409, message, resumer.requiresGroups ? { code: "whole_groups" } : {});
      }
      const arrivedAt = now();
      const abandoned = (): boolean => request.raw.socket.destroyed;
      const scored = await scoreRequests.score({ records, protocol: grouped ? "advantages" : "score", abandoned });
      if (scored === undefined) return reply.hijack();
      refuseIfRejected(scored, format);

      const count = scored.rollouts.length;
      const write = grouped ? await withAdvantages(scored, stream, arrivedAt) : rewardsOnly(scored, stream);
      if (request.headers.accept?.includes(ARROW_TYPE)) send(service, reply, await asArrow(count, write), ARROW_TYPE);
      else send(service, reply, asJson(count, write));
      return reply;
    } finally {
      charge.release();
      loan?.release();
    }
  });
}

function withoutRollouts(body: Buffer): HttpError {
  const error = badField("rollouts", "expected a list of rollouts");
  try {
    fieldsIn(body, FIELDS);
  } catch (cause) {
    if (cause instanceof HttpError && cause.status === 400) error.message += `; ${cause.message}`;
  }
  return error;
}

/** A reply with gaps would shift every later reward, so one bad rollout fails its request. */
function refuseIfRejected({ rejection }: ScoredRequest, format: Format): void {
  if (rejection === undefined) return;
  const { line, reason, code } = rejection;
  const field =
    line === 0 ? "rollouts" : format === "ndjson" || format === "raw" ? `line ${line}` : `rollouts[${line - 1}]`;
  throw new HttpError(code === "past_limit" ? 413 : 400, `${field}: ${reason}`, { field });
}

function rewardsOnly(scored: ScoredRequest, stream: Stream): RowWriter {
  const { rollouts, segments } = scored;
  stream.answer(scored);
  const ungrouped = { ...UNGROUPED, places: placesAsGiven(segments, rollouts) };
  return (out, index) => writeRow(out, rollouts[index] as ScoredRollout, ungrouped, index);
}

async function withAdvantages(scored: ScoredRequest, stream: Stream, arrivedAt: number): Promise<RowWriter> {
  const places = await stream.finishWithin(scored, arrivedAt);
  return (out, at) => {
    const [group, index] = places[at] as [FinishedGroup, number];
    writeRow(out, group.members[index] as ScoredRollout, group, index);
  };
}

function asJson(count: number, write: RowWriter): Buffer {
  const out = new JsonWriter();
  out.json(`{"results":[`);
  for (let index = 0; index < count; index++) {
    if (index > 0) out.char(",");
    write(out, index);
  }
  out.json("]}");
  return out.take();
}

async function asArrow(count: number, write: RowWriter): Promise<Buffer> {
  const { arrowStream } = await import("../../io/arrow/writer.js");
  const out = new JsonWriter();
  async function* batches(): AsyncGenerator<Delivered[]> {
    for (let from = 0; from < count; from += ARROW_BATCH_ROWS) {
      yield Array.from({ length: Math.min(ARROW_BATCH_ROWS, count - from) }, (_, index): Delivered => {
        write(out, from + index);
        return [parseJson(out.take().toString()) as unknown as Row];
      });
      await nextTurn();
    }
  }
  return buffer(arrowStream(batches()));
}
