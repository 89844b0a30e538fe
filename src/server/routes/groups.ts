// GET /v1/groups and POST /v1/groups/ack: a run's finished groups, until its consumer acknowledges them.
import { pipeline } from "node:stream/promises";
import type { FastifyInstance } from "fastify";
import type { Delivered } from "../../io/arrow/writer.js";
import type { Group } from "../../model/output.js";
import { type OutboxGroup, unknownCursor } from "../../runs/outbox.js";
import { parseJson } from "../../util/json.js";
import { ARROW_TYPE, fieldsIn, NDJSON_TYPE, readBody } from "../body.js";
import { HttpError } from "../errors.js";
import { flag, queryOf } from "../exchange.js";
import type { Service } from "../service.js";
import { checkStore } from "../store-header.js";

const EVENTS_TYPE = "text/event-stream";
/** Proxies close a stream of events that stays silent for much longer. */
const HEARTBEAT_MS = 15_000;
const MAX_ACK_BYTES = 4096;
const NEWLINE = Buffer.from("\n");

type Chunks = Iterable<OutboxGroup[]> | AsyncIterable<OutboxGroup[]>;
const ENCODINGS: Record<string, (chunks: Chunks) => AsyncIterable<Uint8Array | string>> = {
  [EVENTS_TYPE]: asEvents,
  [ARROW_TYPE]: asArrow,
  [NDJSON_TYPE]: asLines,
};

export function groupsRoutes(app: FastifyInstance, service: Service): void {
  app.get("/v1/groups", { exposeHeadRoute: false }, async (request, reply) => {
    const query = queryOf(request, ["run", "follow", "after"]);
    const follow = flag("follow", query.follow, true);
    if (follow && service.options.writesFile) throw new HttpError(409, "this server writes its groups to a file (-o)");
    const run = service.run(query.run);
    checkStore(service, run, reply);
    await run.store.refresh?.();
    // An EventSource that reconnects keeps its URL, and says in the header how far it has come since.
    const cursor = request.headers["last-event-id"] ?? query.after;
    const after = cursor === undefined ? 0 : run.outbox.numberOf(cursor, "after");
    const [type, encode] = Object.entries(ENCODINGS).find(([name]) => request.headers.accept?.includes(name)) ?? [
      NDJSON_TYPE,
      asLines,
    ];

    run.hasConsumer = true;
    const leaving = new AbortController();
    reply.raw.once("close", () => leaving.abort());
    if (request.raw.socket.destroyed) return reply.hijack();
    if (follow) run.replaceFollower(leaving);
    reply.hijack().raw.writeHead(200, { "content-type": type, "cache-control": "no-store" }).flushHeaders();
    const chunks = follow ? run.outbox.follow(after, HEARTBEAT_MS, leaving.signal) : run.outbox.existing(after);
    // A consumer that goes away loses nothing, since only acknowledging releases a group.
    await pipeline(encode(chunks), reply.raw).catch(() => {});
    return reply;
  });

  app.post("/v1/groups/ack", async (request) => {
    const query = queryOf(request, ["run"]);
    // Acknowledging is what ends overload, so it is never charged to the budget.
    const limits = { ...service.settings, max_body_bytes: MAX_ACK_BYTES };
    const { cursor } = fieldsIn(await readBody(request.raw, undefined, limits), ["cursor"]);
    // For a run that has not begun, every cursor is foreign.
    if (!service.has(query.run) && !service.options.storage.lasts) throw unknownCursor(cursor, "cursor");
    const { store, outbox } = service.run(query.run);
    // Another server may have delivered the group.
    if (!outbox.knows(cursor)) await store.refresh?.();
    return { released: await store.acknowledge(outbox.numberOf(cursor, "cursor")) };
  });
}

async function* asLines(chunks: Chunks): AsyncGenerator<Buffer> {
  for await (const groups of chunks) {
    if (groups.length > 0) yield Buffer.concat(groups.flatMap(({ json }) => [json, NEWLINE]));
  }
}

async function* asEvents(chunks: Chunks): AsyncGenerator<string> {
  for await (const groups of chunks) {
    yield groups.map(({ cursor, json }) => `id: ${cursor}\ndata: ${json}\n\n`).join("") || ":\n\n";
  }
}

async function* asArrow(chunks: Chunks): AsyncGenerator<Uint8Array> {
  const { arrowStream } = await import("../../io/arrow/writer.js");
  const rowsOf = ({ cursor, json }: OutboxGroup): Delivered[] =>
    (parseJson(json.toString()) as unknown as Group).rollouts.map((row) => [row, cursor]);
  async function* batches(): AsyncGenerator<Delivered[]> {
    for await (const groups of chunks) if (groups.length > 0) yield groups.flatMap(rowsOf);
  }
  yield* arrowStream(batches());
}
