import * as z from "zod";
import { DEFAULT_LIMITS, type FieldMap, MAPPED_NAMES, SCOPES } from "../model/plan.js";
import { bytes, duration } from "../util/quantities.js";
import { oneOf, section } from "../util/validation.js";

export const termSchema = section({
  use: z.string().min(1).describe("A reward's name, or one of your own as FILE[:EXPORT] or MODULE:NAME."),
  weight: z
    .number()
    .min(-1e12)
    .max(1e12)
    .default(1)
    .describe("What the term's value is multiplied by. With 0, the term is only observed."),
  options: z.record(z.string(), z.unknown()).default({}).describe("The options of that reward."),
  requires: z.string().optional().describe("Run only if this other term was correct. Otherwise the term is skipped."),
  unless: z.string().optional().describe("Run only if this other term was not correct."),
  correct_at: z
    .number()
    .optional()
    .describe("Where the function gives no verdict, a value of at least this is correct. Unset, it is 1."),
  fallback: z
    .number()
    .min(-1e100)
    .max(1e100)
    .optional()
    .describe("The value to count when the term fails. Its score still shows the failure."),
  timeout: duration.optional().describe("The time for one call, in the place of scoring.timeout."),
  isolate: oneOf("isolation", ["thread", "process"]).optional().describe("Where a JavaScript function runs."),
  scope: oneOf("scope", SCOPES).optional().describe("Whether one call gets a rollout, a batch or a group."),
  convention: z.string().optional().describe("How a Python function is called, if its signature does not tell."),
  concurrency: z
    .int()
    .min(1)
    .max(65_536)
    .optional()
    .describe("How many calls of an async function may be under way. Unset, it is 256."),
  batch_size: z
    .int()
    .min(1)
    .max(65_536)
    .optional()
    .describe("The most rollouts for one call of batch scope. Unset, it is 256."),
});

const rubric = z
  .record(z.string(), termSchema)
  .refine((terms) => Object.keys(terms).length > 0, "a rubric needs at least one term")
  // JavaScript moves such keys to the front, and the first term decides `correct`.
  .refine((terms) => !Object.keys(terms).some((name) => /^\d+$/.test(name)), "a term's name cannot be a number");

const paths = Object.fromEntries(MAPPED_NAMES.map((name) => [name, z.string().min(1).optional()]));
const REWARD_BUCKETS = [-2, -1, -0.5, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 2, 5];

/** The configuration in its long form; see `expand` for the short ones. */
export const configSchema = section({
  plugins: z.array(z.string().min(1)).default([]).describe("Modules or folders that register rewards of your own."),
  rubrics: z
    .record(z.string(), rubric)
    .refine((all) => Object.keys(all).length > 0, "needs at least one rubric")
    .describe("A rubric for each task. Unset, every task gets math."),
  advantage: z
    .looseObject({
      estimator: z.string().default("grpo").describe("The estimator, or none. Its own options go beside this key."),
    })
    .prefault({}),
  group: section({
    size: z.int().min(1).optional().describe("A group closes once it has this many rollouts."),
    timeout: duration
      .prefault("10m")
      .describe("How long a group may stay open. Time spent reading files does not count."),
    late_window: duration.prefault("1h").describe("How long stragglers are expected after a group has timed out."),
    max_open: z.int().min(1).default(500_000).describe("How many groups may be open at once."),
    max_bytes: bytes.prefault("1GiB").describe("How much memory open groups may hold, as estimated from their rows."),
  }).prefault({}),
  scoring: section({
    timeout: duration.prefault("10s").describe("The time for one call of a reward function."),
    first_call_timeout: duration
      .prefault("2m")
      .describe("Further time for a process's first call, which may load a model."),
    workers: z
      .int()
      .min(1)
      .max(1024)
      .optional()
      .describe("How many threads parse and score. Unset, there is one for each core, up to 8."),
    processes: z
      .int()
      .min(1)
      .max(1024)
      .optional()
      .describe(
        "The most Python processes, and the most sandboxes. Unset, it is workers if you set that, and otherwise one for each core and GiB of memory.",
      ),
    memory: bytes.prefault("4GiB").describe("The most memory for each process that runs rewards."),
  }).prefault({}),
  transcript: section({
    opened_by_prompt: z
      .boolean()
      .optional()
      .describe("Whether the chat template opens the reasoning, for prompts that do not show it."),
    multi_turn: z
      .boolean()
      .optional()
      .describe("Whether a user's turn within flat text is real, and not made up by the model."),
  }).prefault({}),
  python: section({
    executable: z
      .string()
      .min(1)
      .optional()
      .describe("The interpreter for Python rewards. Unset, it is the active environment's."),
    path: z.array(z.string().min(1)).default([]).describe("More folders in which to find modules."),
  }).prefault({}),
  input: section({
    map: section(paths as Record<keyof FieldMap, z.ZodOptional<z.ZodString>>, "field")
      .refine((map) => !(map.messages && map.completion), "messages holds the completion, so map only one of the two")
      .default({})
      .describe("For each standard field, the path at which your records have it."),
    max_line_bytes: bytes
      .pipe(z.number().max(2 ** 28, "cannot be more than 256MiB"))
      .prefault(DEFAULT_LIMITS.maxLineBytes)
      .describe("A longer record is rejected. It can be at most 256MiB."),
    max_block_bytes: bytes
      .pipe(z.number().max(2 ** 31, "cannot be more than 2GiB"))
      .prefault(DEFAULT_LIMITS.maxBlockBytes)
      .describe("The most that is held at once of Arrow, Parquet or references. It can be at most 2GiB."),
    references: z
      .string()
      .min(1)
      .optional()
      .describe("A file of references and prompts, to be joined to the rollouts."),
  }).prefault({}),
  output: section({
    emit: oneOf("output", ["rows", "groups"])
      .default("rows")
      .describe("Whether to write a record for each rollout or for each group."),
    keep: z
      .union([z.literal("all"), z.array(z.string().min(1))], { error: 'expected "all" or a list of fields' })
      .default([])
      .describe("A list of input fields to carry into the rows, or all."),
    drop_flat: z.boolean().default(false).describe("Leave out groups whose rewards are all equal."),
    pass_rate: z
      .tuple([z.number(), z.number()], { error: "expected two numbers, such as 0,1" })
      .refine(([low, high]) => low < high && low < 1 && high > 0, "expected shares, the lower first, such as 0.1,0.9")
      .refine(([, high]) => high <= 2, "expected shares and not percentages, such as 0.1,0.9")
      .optional()
      .describe("Two numbers. Keep only groups whose share of right rollouts is strictly between them."),
  }).prefault({}),
  server: section({
    host: z.string().min(1).default("127.0.0.1").describe("Where to listen. Any address but loopback needs a token."),
    port: z.int().min(0).max(65_535).default(8377).describe("The port. With 0, a free one is picked."),
    token: z
      .string({ error: "must be text; put quotes round a number" })
      .min(1)
      .optional()
      .describe("The secret that clients must send. ROLLSCORE_TOKEN sets it too."),
    allow_unauthenticated: z.boolean().default(false).describe("Serve other machines without a token."),
    allowed_hosts: z
      .array(z.string().min(1).toLowerCase())
      .default([])
      .describe("Other names by which a server on loopback may be called."),
    state: z.string().min(1).optional().describe("A folder in which uploads and groups survive a crash."),
    record: z.string().min(1).optional().describe("A folder in which to save what is scored, with its texts."),
    max_record_bytes: bytes
      .prefault("1GiB")
      .describe("The size of that folder, past which its oldest files are deleted."),
    fallback: z
      .number()
      .optional()
      .describe("The reward of an unscored rollout on the routes of OpenRLHF, slime and NeMo Gym."),
    retry_window: duration
      .prefault("10m")
      .describe("For how long after its group was acknowledged an id still counts as a retry."),
    max_retry_ids: z.int().min(1).max(10_000_000).default(500_000).describe("How many such ids are remembered."),
    max_body_bytes: bytes
      .pipe(z.number().max(2 ** 28, "cannot be more than 256MiB"))
      .prefault("64MiB")
      .describe("A larger body gets a 413. A long upload is bounded only line by line."),
    max_records: z
      .int()
      .min(1)
      .default(200_000)
      .describe("A request with more records gets a 413. It also bounds a long upload's rejected lines."),
    max_buffered_bytes: bytes
      .prefault("256MiB")
      .describe("Past this much in waiting requests and unread replies, requests get a 429."),
    max_runs: z.int().min(1).default(32).describe("A further run gets a 429, unless an idle one can be forgotten."),
    max_unacknowledged: z
      .int()
      .min(1)
      .default(100_000)
      .describe("Past this many unacknowledged groups, that run's uploads get a 429."),
    max_unacknowledged_bytes: bytes.prefault("256MiB").describe("The same limit, in bytes."),
    client_timeout: duration.prefault("1m").describe("How long a body may take to arrive, and a reply to be read."),
  })
    .refine(
      (server) => server.max_buffered_bytes >= 2 * server.max_body_bytes,
      "max_buffered_bytes must be at least twice max_body_bytes",
    )
    .prefault({}),
  nats: section({
    url: z
      .string()
      .min(1)
      .optional()
      .describe(
        "The servers, with commas between. ROLLSCORE_NATS sets it too. USER:PASSWORD@ or TOKEN@ logs in, and tls:// requires TLS.",
      ),
    name: z
      .string()
      .regex(/^[\w-]{1,32}$/, "expected up to 32 letters, digits, - and _")
      .default("rollscore")
      .describe("The start of the names of its five streams. Use one name for each configuration."),
    credentials: z.string().min(1).optional().describe("A .creds file, or a file with an NKey seed."),
    ca: z.string().min(1).optional().describe("The file of a certificate authority, for TLS."),
    certificate: z.string().min(1).optional().describe("The file of this node's certificate."),
    key: z.string().min(1).optional().describe("The file of that certificate's key."),
    partitions: z
      .int()
      .min(1)
      .max(1024)
      .default(12)
      .describe("How many parts the input has, and so how many workers can be busy."),
    replicas: z.int().min(1).max(5).default(1).describe("How many copies each stream has. Use 3 on a cluster."),
    lease: duration
      .pipe(z.number().min(1000, "must be at least 1s"))
      .prefault("10s")
      .describe("How long the partitions of a dead worker wait for another."),
    max_backlog_bytes: bytes.prefault("4GiB").describe("Past this much stored input, uploads get a 429."),
  }).prefault({}),
  metrics: section({
    port: z
      .int()
      .min(0)
      .max(65_535)
      .optional()
      .describe("Serve Prometheus metrics on this port. With 0, a free one is picked."),
    host: z.string().min(1).default("127.0.0.1").describe("Where to listen for that."),
    tensorboard: z
      .string()
      .min(1)
      .optional()
      .describe("A folder in which to write figures for TensorBoard, by training step."),
    reward_buckets: z
      .array(z.number())
      .refine((bounds) => bounds.every((bound, at) => at === 0 || bound > (bounds[at - 1] as number)), "must ascend")
      .default(REWARD_BUCKETS)
      .describe("The bounds of the histogram of rewards."),
  }).prefault({}),
});

type LongForm = z.input<typeof configSchema>;
type Term = z.input<typeof termSchema>;

/** What a configuration file holds. Times are such as `"10s"` or a number of seconds. */
export interface Config extends Omit<LongForm, "rubrics" | "advantage" | "python"> {
  python?: string | LongForm["python"];
  rubrics?: Record<string, string | Term | Record<string, string | Term>>;
  advantage?: string | LongForm["advantage"];
}
