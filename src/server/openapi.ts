// The routes, described for /openapi.json.

import * as z from "zod";
import { groupSchema, rowSchema, scoreSchema } from "../model/output.js";
import type { FieldName } from "../model/plan.js";
import { REJECTION_CODES } from "../util/errors.js";
import { ARROW_TYPE, JSON_TYPE, NDJSON_TYPE, RAW_TYPE } from "./body.js";
import { STORE_HEADER } from "./store-header.js";

type Schema = Record<string, unknown>;

const [text, number, integer, boolean] = [z.string(), z.number(), z.int(), z.boolean()];
const name = z.union([text, integer]);
const turns = z.union([text, z.array(z.object({ role: text, content: z.unknown() }).partial())]);
const rollout = z
  .object({
    ...{ id: name, group: name, group_size: integer, step: integer, task: text, prompt: turns, completion: turns },
    ...{ reference: z.unknown(), finish_reason: text, completion_tokens: integer, metadata: z.looseObject({}) },
  } satisfies Record<FieldName, z.ZodType>)
  .partial()
  .describe("The usual aliases of these fields are read too, and so is a group_end marker.");
const group = groupSchema.extend({ cursor: text });
const rejection = z.object({ line: integer, reason: text, code: z.enum(REJECTION_CODES).optional() });
const receipt = z.object({ accepted: integer, duplicates: integer, rejected: z.array(rejection) });
const error = z
  .object({ field: text, code: z.enum(["no_room", "whole_groups"]), ...receipt.shape, lines: integer })
  .partial()
  .extend({ error: text })
  .describe("For a long upload that is refused part-way, it also tells of the `lines` that were dealt with.");
const term = z.object({ name: text, weight: number, needs_group: boolean });
const anyObject = z.looseObject({});
const verification = z.looseObject({
  responses_create_params: anyObject,
  response: z.looseObject({ output: anyObject.array() }),
});
const NAMED = { Rollout: rollout, Score: scoreSchema, Row: rowSchema, Group: group, Error: error };

/** Within it, each schema that has a name becomes a reference. */
function schemaOf(schema: z.ZodType, inFull = false): Schema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io: "input",
    override({ zodSchema, jsonSchema }) {
      const [name] = Object.entries(NAMED).find(([, named]) => Object.is(named, zodSchema)) ?? [];
      if (name === undefined || (inFull && Object.is(zodSchema, schema))) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.$ref = `#/components/schemas/${name}`;
    },
  });
  return converted;
}

const content = (type: string, schema: z.ZodType): Schema => ({ [type]: { schema: schemaOf(schema) } });
const json = (schema: z.ZodType): Schema => content(JSON_TYPE, schema);
const header = (description: string, schema: z.ZodType = text): Schema => ({ description, schema: schemaOf(schema) });
const query = (name: string, ...rest: Parameters<typeof header>): Schema => ({ name, in: "query", ...header(...rest) });

const arrow = content(ARROW_TYPE, text.meta({ contentMediaType: ARROW_TYPE }));
const rollouts = z.object({ rollouts: z.array(rollout) });
const rolloutStreams = { ...content(NDJSON_TYPE, rollout), ...arrow };
const run = query("run", "Keeps training runs apart.");
const task = query("task", "Selects the rubric.");
const store = header("The run's store, which changes when its state is lost.");
const expectedStore = { name: STORE_HEADER, in: "header", ...header("Refuses any other store.") };

const REFUSALS = {
  400: "The request is malformed.",
  401: "The token is missing or wrong.",
  403: "The request comes from a web page, or names a host that is not allowed.",
  404: "The server does not record.",
  408: "The body did not arrive in time.",
  409: "The cursor is from another store, the groups go to a file, or calls must not be split or joined.",
  412: "The request names a store that is not the run's.",
  413: "The request is too large.",
  415: "The body is compressed, or of an unknown type.",
  429: "The server is overloaded.",
  503: "The server is shutting down, or cannot reach its storage.",
};
type Status = keyof typeof REFUSALS;
const ON_A_RUN: Status[] = [400, 401, 429, 503];
const WITH_A_BODY: Status[] = [...ON_A_RUN, 408, 413];

interface Operation {
  summary: string;
  parameters?: Schema[];
  body?: Schema;
  status?: number;
  reply: Schema;
  /** Beside 403, which any route can give. */
  refusals: Status[];
}

function refusal(status: Status): Schema {
  const wait = { "Retry-After": header("In seconds.", integer) };
  const headers = status === 412 ? { [STORE_HEADER]: store } : status === 429 || status === 503 ? wait : undefined;
  return { description: REFUSALS[status], headers, content: json(error) };
}

function operation({ summary, parameters, body, status = 200, reply, refusals }: Operation): Schema {
  const headers = parameters?.includes(expectedStore) ? { [STORE_HEADER]: store } : undefined;
  const responses = {
    [status]: { description: summary, headers, content: reply },
    ...Object.fromEntries([403 as const, ...refusals].map((code) => [code, refusal(code)])),
    default: { description: "A fault of the server.", content: json(error) },
  };
  return { summary, parameters, requestBody: body && { required: true, content: body }, responses };
}

const get = (details: Operation): Schema => ({ get: operation(details) });
const post = (details: Operation): Schema => ({ post: operation(details) });
const forNemoGym = (summary: string): Schema =>
  post({ summary, body: json(anyObject), reply: json(anyObject), refusals: WITH_A_BODY });

export const OPENAPI = {
  openapi: "3.1.0",
  info: { title: "rollscore", version: "1" },
  security: [{}, { bearer: [] }, { basic: [] }],
  components: {
    schemas: Object.fromEntries(Object.entries(NAMED).map(([name, schema]) => [name, schemaOf(schema, true)])),
    securitySchemes: { bearer: { type: "http", scheme: "bearer" }, basic: { type: "http", scheme: "basic" } },
  },
  paths: {
    "/v1/score": post({
      summary: "Rows for these rollouts, in order.",
      parameters: [run, query("advantages", "Groups within the request.", boolean)],
      body: {
        ...json(rollouts.extend({ advantages: boolean.optional() })),
        ...rolloutStreams,
        ...content(RAW_TYPE, text),
      },
      reply: { ...json(z.object({ results: z.array(rowSchema) })), ...arrow },
      refusals: [...WITH_A_BODY, 409, 415],
    }),
    "/v1/rollouts": post({
      summary: "Takes rollouts in, to be delivered with their groups.",
      parameters: [run, expectedStore],
      body: { ...json(rollouts), ...rolloutStreams },
      status: 202,
      reply: json(receipt),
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
      reply: { ...content(NDJSON_TYPE, group), ...content("text/event-stream", text), ...arrow },
      refusals: [...ON_A_RUN, 409, 412],
    }),
    "/v1/groups/ack": post({
      summary: "Releases the groups up to a cursor.",
      parameters: [run],
      body: json(z.object({ cursor: text })),
      reply: json(z.object({ released: integer })),
      refusals: [...WITH_A_BODY, 409],
    }),
    "/v1/rubrics": get({
      summary: "Each rubric's terms.",
      parameters: [run, query("task", "The task whose rubric is `selected`.")],
      reply: json(z.object({ rubrics: z.object({ task: text, selected: boolean, terms: term.array() }).array() })),
      refusals: [400, 401],
    }),
    "/get_reward": post({
      summary: "Rewards for OpenRLHF.",
      parameters: [run, task],
      body: json(
        z.object({ query: text.array(), prompts: text.array().optional(), labels: z.unknown().array().optional() }),
      ),
      reply: json(
        z.object({
          rewards: number.array(),
          scores: number.array(),
          extra_logs: z.record(text, number.array()),
        }),
      ),
      refusals: WITH_A_BODY,
    }),
    "/slime": post({
      summary: "A reward for slime.",
      parameters: [run, task],
      body: json(z.object({ prompt: turns.optional(), response: text, label: z.unknown().optional() })),
      reply: json(number),
      refusals: WITH_A_BODY,
    }),
    "/verify": post({
      summary: "A reward for NeMo Gym, with the request's own fields.",
      parameters: [run, task],
      body: json(verification),
      reply: json(
        verification.extend({ reward: number, reward_components: z.record(text, number), mask_sample: boolean }),
      ),
      refusals: WITH_A_BODY,
    }),
    "/seed_session": forNemoGym("Begins a session of NeMo Gym, for which nothing is kept."),
    "/close_session": forNemoGym("Ends a session of NeMo Gym."),
    "/aggregate_metrics": forNemoGym("The mean reward, accuracy and unscored share of `verify_responses`."),
    "/reverify_mode": get({
      summary: "Tells NeMo Gym that a rollout can be verified again.",
      reply: json(text),
      refusals: [401],
    }),
    "/report": get({
      summary: "The report on what --record has lately saved. / leads here.",
      parameters: [query("run", "Shows only this run.")],
      reply: content("text/html", text),
      refusals: [400, 401, 404],
    }),
    "/metrics": get({ summary: "Metrics for Prometheus.", reply: content("text/plain", text), refusals: [401] }),
    "/healthz": get({ summary: "Whether the process is up.", reply: json(z.object({ status: text })), refusals: [] }),
    "/readyz": get({
      summary: "Whether it takes rollouts.",
      reply: json(z.object({ status: text, config_hash: text })),
      refusals: [503],
    }),
    "/openapi.json": get({ summary: "This description.", reply: json(anyObject), refusals: [401] }),
  },
};
