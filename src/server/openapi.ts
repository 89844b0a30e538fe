// The routes, described for /openapi.json.
import { CLOSINGS, FAILURE_CODES } from "../model/rollout.js";
import { ARROW_TYPE, JSON_TYPE, NDJSON_TYPE } from "./body.js";
import { STORE_HEADER } from "./store-header.js";

type Schema = Record<string, unknown>;

const text: Schema = { type: "string" };
const number: Schema = { type: "number" };
const integer: Schema = { type: "integer" };
const boolean: Schema = { type: "boolean" };
const named = (name: string): Schema => ({ $ref: `#/components/schemas/${name}` });
const list = (items: Schema): Schema => ({ type: "array", items });
const orNull = ({ type }: Schema): Schema => ({ type: [type, "null"] });
const object = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: "object",
  properties,
  required,
});
const json = (schema: Schema): Schema => ({ [JSON_TYPE]: { schema } });
const query = (name: string, description: string, schema = text): Schema => ({
  name,
  in: "query",
  description,
  schema,
});

const name: Schema = { type: ["string", "integer"] };
const turns: Schema = { oneOf: [text, list(object({ role: text, content: {} }))] };
const arrow = { [ARROW_TYPE]: { schema: { type: "string", contentMediaType: ARROW_TYPE } } };
const rolloutStreams = { [NDJSON_TYPE]: { schema: named("Rollout") }, ...arrow };
const run = query("run", "Keeps training runs apart.");
const task = query("task", "Selects the rubric.");
const store = { description: "The run's store, which changes when its state is lost.", schema: text };
const expectedStore = { name: STORE_HEADER, in: "header", description: "Refuses any other store.", schema: text };
const outcome = { accepted: integer, duplicates: integer, rejected: list(object({ line: integer, reason: text })) };
const groupName = { group: text, task: text, step: integer, run: text };
const standing = { closed_by: { enum: CLOSINGS }, flat: boolean, late: boolean };

const schemas = {
  Rollout: {
    description: "The usual aliases of these fields are read too, and so is a group_end marker.",
    ...object({
      ...{ id: name, group: name, group_size: integer, step: integer, task: text },
      ...{ prompt: turns, completion: turns, reference: {}, finish_reason: text, completion_tokens: integer },
      metadata: { type: "object" },
    }),
  },
  Score: object(
    {
      status: { enum: ["scored", "skipped", "failed"] },
      ...{ value: number, correct: orNull(boolean), answer: text, explanation: text },
      metrics: { type: "object", additionalProperties: number },
      ...{ code: { enum: FAILURE_CODES }, message: text, fallback: number },
    },
    "status",
  ),
  Row: object(
    {
      ...{ id: text, ...groupName, reward: orNull(number), advantage: number, correct: orNull(boolean) },
      ...{ group_size: integer, ...standing, scores: { type: "object", additionalProperties: named("Score") } },
    },
    ...["id", "group", "reward", "correct", "scores"],
  ),
  Group: object(
    {
      ...{ id: text, ...groupName, ...standing, mean: orNull(number), std: orNull(number), config_hash: text },
      ...{ cursor: text, rollouts: list(named("Row")) },
    },
    ...["id", "group", "closed_by", "flat", "mean", "std", "config_hash", "cursor", "rollouts"],
  ),
  Error: {
    description: "For a long upload that is refused part-way, it also tells of the `lines` that were dealt with.",
    ...object({ error: text, field: text, ...outcome, lines: integer }, "error"),
  },
};

const REFUSALS = {
  400: "The request is malformed.",
  401: "The token is missing or wrong.",
  403: "The request comes from a web page, or names a host that is not allowed.",
  408: "The body did not arrive in time.",
  409: "The cursor is from another store, or the groups cannot be followed because they go to a file.",
  412: "The request names a store that is not the run's.",
  413: "The request is too large.",
  415: "The body is compressed, or of an unknown type.",
  429: "The server is overloaded.",
  503: "The server is shutting down, or cannot reach its storage.",
};
type Refusal = keyof typeof REFUSALS;
const ON_A_RUN: Refusal[] = [400, 401, 429, 503];
const WITH_A_BODY: Refusal[] = [...ON_A_RUN, 408, 413];

interface Operation {
  summary: string;
  parameters?: Schema[];
  body?: Schema;
  status?: number;
  reply: Schema;
  /** Beside 403, which any route can give. */
  refusals: Refusal[];
}

function refusal(status: Refusal): Schema {
  const wait = { "Retry-After": { description: "In seconds.", schema: integer } };
  const headers = status === 412 ? { [STORE_HEADER]: store } : status === 429 || status === 503 ? wait : undefined;
  return { description: REFUSALS[status], headers, content: json(named("Error")) };
}

function operation({ summary, parameters, body, status = 200, reply, refusals }: Operation): Schema {
  const headers = parameters?.includes(expectedStore) ? { [STORE_HEADER]: store } : undefined;
  const responses = {
    [status]: { description: summary, headers, content: reply },
    ...Object.fromEntries([403 as const, ...refusals].map((code) => [code, refusal(code)])),
    default: { description: "A fault of the server.", content: json(named("Error")) },
  };
  return { summary, parameters, requestBody: body && { required: true, content: body }, responses };
}

const get = (details: Operation): Schema => ({ get: operation(details) });
const post = (details: Operation): Schema => ({ post: operation(details) });

export const OPENAPI = {
  openapi: "3.1.0",
  info: { title: "rollscore", version: "1" },
  security: [{}, { bearer: [] }, { basic: [] }],
  components: {
    schemas,
    securitySchemes: { bearer: { type: "http", scheme: "bearer" }, basic: { type: "http", scheme: "basic" } },
  },
  paths: {
    "/v1/score": post({
      summary: "Rows for these rollouts, in order.",
      parameters: [run, query("advantages", "Groups within the request.", boolean)],
      body: {
        ...json(object({ rollouts: list(named("Rollout")), advantages: boolean }, "rollouts")),
        ...rolloutStreams,
      },
      reply: { ...json(object({ results: list(named("Row")) }, "results")), ...arrow },
      refusals: [...WITH_A_BODY, 415],
    }),
    "/v1/rollouts": post({
      summary: "Takes rollouts in, to be delivered with their groups.",
      parameters: [run, expectedStore],
      body: { ...json(object({ rollouts: list(named("Rollout")) }, "rollouts")), ...rolloutStreams },
      status: 202,
      reply: json(object(outcome, ...Object.keys(outcome))),
      refusals: [...WITH_A_BODY, 412, 415],
    }),
    "/v1/groups": get({
      summary: "Finished groups that are not yet acknowledged.",
      parameters: [
        run,
        query("follow", "With false, the reply ends after the groups that are there now.", boolean),
        query("after", "The cursor to resume from."),
        expectedStore,
      ],
      reply: { [NDJSON_TYPE]: { schema: named("Group") }, "text/event-stream": { schema: text }, ...arrow },
      refusals: [...ON_A_RUN, 409, 412],
    }),
    "/v1/groups/ack": post({
      summary: "Releases the groups up to a cursor.",
      parameters: [run],
      body: json(object({ cursor: text }, "cursor")),
      reply: json(object({ released: integer }, "released")),
      refusals: [...WITH_A_BODY, 409],
    }),
    "/get_reward": post({
      summary: "Rewards for OpenRLHF.",
      parameters: [run, task],
      body: json(object({ query: list(text), prompts: list(text), labels: list({}) }, "query")),
      reply: json(
        object({ rewards: list(number), scores: list(number), extra_logs: object({ unscored: list(number) }) }),
      ),
      refusals: WITH_A_BODY,
    }),
    "/slime": post({
      summary: "A reward for slime.",
      parameters: [run, task],
      body: json(object({ prompt: turns, response: text, label: {} }, "response")),
      reply: json(number),
      refusals: WITH_A_BODY,
    }),
    "/metrics": get({ summary: "Metrics for Prometheus.", reply: { "text/plain": { schema: text } }, refusals: [401] }),
    "/healthz": get({ summary: "Whether the process is up.", reply: json(object({ status: text })), refusals: [] }),
    "/readyz": get({
      summary: "Whether it takes rollouts.",
      reply: json(object({ status: text, config_hash: text })),
      refusals: [503],
    }),
    "/openapi.json": get({ summary: "This description.", reply: json({ type: "object" }), refusals: [401] }),
  },
};
