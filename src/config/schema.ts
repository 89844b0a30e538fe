// The configuration file, key by key.
import { availableParallelism } from "node:os";
import * as z from "zod";
import { DEFAULT_LIMITS, type FieldMap, MAPPED_NAMES, SCOPES } from "../model/plan.js";
import { bytes, duration } from "../util/quantities.js";
import { oneOf, section } from "../util/validation.js";

const term = section({
  use: z.string().min(1),
  weight: z.number().min(-1e12).max(1e12).default(1),
  options: z.record(z.string(), z.unknown()).default({}),
  requires: z.string().optional(),
  unless: z.string().optional(),
  correct_at: z.number().optional(),
  fallback: z.number().min(-1e100).max(1e100).optional(),
  timeout: duration.optional(),
  isolate: oneOf("isolation", ["thread", "process"]).optional(),
  scope: oneOf("scope", SCOPES).optional(),
  convention: z.string().optional(),
  concurrency: z.int().min(1).max(65_536).optional(),
  batch_size: z.int().min(1).max(65_536).optional(),
});

const rubric = z
  .record(z.string(), term)
  .refine((terms) => Object.keys(terms).length > 0, "a rubric needs at least one term")
  // JavaScript moves such keys to the front, and the first term decides `correct`.
  .refine((terms) => !Object.keys(terms).some((name) => /^\d+$/.test(name)), "a term's name cannot be a number");

const paths = Object.fromEntries(MAPPED_NAMES.map((name) => [name, z.string().min(1).optional()]));
const REWARD_BUCKETS = [-2, -1, -0.5, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 2, 5];

/** The configuration in its long form; see `expand` for the short ones. */
export const configSchema = section({
  plugins: z.array(z.string().min(1)).default([]),
  rubrics: z.record(z.string(), rubric).refine((all) => Object.keys(all).length > 0, "needs at least one rubric"),
  advantage: z.looseObject({ estimator: z.string().default("grpo") }).prefault({}),
  group: section({
    size: z.int().min(1).optional(),
    timeout: duration.prefault("10m"),
    late_window: duration.prefault("1h"),
    max_open: z.int().min(1).default(500_000),
    max_bytes: bytes.prefault("1GiB"),
  }).prefault({}),
  scoring: section({
    timeout: duration.prefault("10s"),
    first_call_timeout: duration.prefault("2m"),
    workers: z.int().min(1).max(1024).default(Math.min(availableParallelism(), 8)),
    memory: bytes.prefault("4GiB"),
  }).prefault({}),
  transcript: section({
    opened_by_prompt: z.boolean().optional(),
    multi_turn: z.boolean().optional(),
  }).prefault({}),
  python: section({
    executable: z.string().min(1).optional(),
    path: z.array(z.string().min(1)).default([]),
  }).prefault({}),
  input: section({
    map: section(paths as Record<keyof FieldMap, z.ZodOptional<z.ZodString>>, "field")
      .refine((map) => !(map.messages && map.completion), "messages holds the completion, so map only one of the two")
      .default({}),
    max_line_bytes: bytes
      .pipe(z.number().max(2 ** 28, "cannot be more than 256MiB"))
      .prefault(DEFAULT_LIMITS.maxLineBytes),
    max_block_bytes: bytes
      .pipe(z.number().max(2 ** 31, "cannot be more than 2GiB"))
      .prefault(DEFAULT_LIMITS.maxBlockBytes),
    references: z.string().min(1).optional(),
  }).prefault({}),
  output: section({
    emit: oneOf("output", ["rows", "groups"]).default("rows"),
    keep: z
      .union([z.literal("all"), z.array(z.string().min(1))], { error: 'expected "all" or a list of fields' })
      .default([]),
    drop_flat: z.boolean().default(false),
    pass_rate: z
      .tuple([z.number(), z.number()], { error: "expected two numbers, such as 0,1" })
      .refine(([low, high]) => low < high && low < 1 && high > 0, "expected shares, the lower first, such as 0.1,0.9")
      .refine(([, high]) => high <= 2, "expected shares and not percentages, such as 0.1,0.9")
      .optional(),
  }).prefault({}),
  server: section({
    host: z.string().min(1).default("127.0.0.1"),
    port: z.int().min(0).max(65_535).default(8377),
    token: z.string({ error: "must be text; put quotes round a number" }).min(1).optional(),
    allow_unauthenticated: z.boolean().default(false),
    allowed_hosts: z.array(z.string().min(1).toLowerCase()).default([]),
    state: z.string().min(1).optional(),
    record: z.string().min(1).optional(),
    max_record_bytes: bytes.prefault("1GiB"),
    fallback: z.number().optional(),
    retry_window: duration.prefault("10m"),
    max_retry_ids: z.int().min(1).max(10_000_000).default(500_000),
    max_body_bytes: bytes.pipe(z.number().max(2 ** 28, "cannot be more than 256MiB")).prefault("64MiB"),
    max_records: z.int().min(1).default(200_000),
    max_buffered_bytes: bytes.prefault("256MiB"),
    max_runs: z.int().min(1).default(32),
    max_unacknowledged: z.int().min(1).default(100_000),
    max_unacknowledged_bytes: bytes.prefault("256MiB"),
    client_timeout: duration.prefault("1m"),
  })
    .refine(
      (server) => server.max_buffered_bytes >= 2 * server.max_body_bytes,
      "max_buffered_bytes must be at least twice max_body_bytes",
    )
    .prefault({}),
  nats: section({
    url: z.string().min(1).optional(),
    name: z
      .string()
      .regex(/^[\w-]{1,32}$/, "expected up to 32 letters, digits, - and _")
      .default("rollscore"),
    credentials: z.string().min(1).optional(),
    ca: z.string().min(1).optional(),
    certificate: z.string().min(1).optional(),
    key: z.string().min(1).optional(),
    partitions: z.int().min(1).max(1024).default(12),
    replicas: z.int().min(1).max(5).default(1),
    lease: duration.pipe(z.number().min(1000, "must be at least 1s")).prefault("10s"),
    max_backlog_bytes: bytes.prefault("4GiB"),
  }).prefault({}),
  metrics: section({
    port: z.int().min(0).max(65_535).optional(),
    host: z.string().min(1).default("127.0.0.1"),
    tensorboard: z.string().min(1).optional(),
    reward_buckets: z
      .array(z.number())
      .refine((bounds) => bounds.every((bound, at) => at === 0 || bound > (bounds[at - 1] as number)), "must ascend")
      .default(REWARD_BUCKETS),
  }).prefault({}),
});

type LongForm = z.input<typeof configSchema>;
type Term = z.input<typeof term>;

/** What a configuration file holds. Times are such as `"10s"` or a number of seconds. */
export interface Config extends Omit<LongForm, "rubrics" | "advantage" | "python"> {
  python?: string | LongForm["python"];
  rubrics?: Record<string, string | Term | Record<string, string | Term>>;
  advantage?: string | LongForm["advantage"];
}
