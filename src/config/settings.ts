import type { z } from "zod";
import type { Estimator, Members, Scaling } from "../advantages/estimator.js";
import { estimators } from "../advantages/registry.js";
import type { Plan } from "../model/plan.js";
import { ConfigError } from "../util/errors.js";
import type { JsonObject } from "../util/json.js";
import type { Machine } from "../util/machine.js";
import { thisMachine } from "../util/machine.js";
import { section, unknownName, validate } from "../util/validation.js";
import { expand } from "./expand.js";
import { type Config, configSchema } from "./schema.js";

export const DEFAULT_REWARD = "math";
/** The main thread cannot keep more busy. */
const MOST_THREADS = 8;
/** What a sandbox may take by default, and ample for most Python rewards. */
const PROCESS_BYTES = 2 ** 30;

type Scoring = z.output<typeof configSchema>["scoring"];

/** A checked configuration with its defaults filled in. Times are in milliseconds. */
export interface Settings
  extends Pick<z.output<typeof configSchema>, "group" | "python" | "input" | "output" | "server" | "nats" | "metrics"> {
  scoring: Scoring & { workers: number; processes: number };
  plan: Plan;
  estimator: Estimator | undefined;
  estimatorOptions: Record<string, unknown>;
  estimatorName: string;
  /** Set if the estimator needs whole steps. */
  scalingOfStep: ((groups: Members[]) => Scaling) | undefined;
}

/** Once the user's code has been read. */
export interface RunSettings extends Settings {
  /** Covers all that decides rewards and advantages. */
  configHash: string;
}

export type ServerSettings = Settings["server"];

/** For a command that must see every group, though its configuration may be a training run's. */
export function withEveryGroup(settings: Settings): Settings {
  return { ...settings, output: { ...settings.output, drop_flat: false, pass_rate: undefined } };
}

export function resolveSettings(config: Config | JsonObject): Settings {
  const { rubrics = { default: DEFAULT_REWARD }, ...rest } = config as JsonObject;
  const checked = validate(configSchema, expand({ ...rest, rubrics }, process.cwd()));
  const { plugins, transcript, group, scoring, python, input, output, server, nats, metrics } = checked;

  const { estimator: name, ...given } = checked.advantage;
  const estimator = estimators.get(name);
  if (estimator === undefined && name !== "none") {
    throw new ConfigError(`advantage: ${unknownName("estimator", name, [...estimators.keys(), "none"])}`);
  }
  if (estimator === undefined && (output.emit === "groups" || output.drop_flat || output.pass_rate)) {
    throw new ConfigError(
      "the estimator none forms no groups, so it cannot go with --emit groups, --drop-flat or --pass-rate",
    );
  }
  const estimatorOptions = validate(section(estimator?.options.shape ?? {}, `${name} option`), given, "advantage");

  const specs = Object.entries(checked.rubrics).map(([task, terms]) => ({
    task,
    terms: Object.entries(terms).map(([term, { timeout, ...spec }]) => ({
      name: term,
      ...spec,
      timeoutMs: timeout ?? scoring.timeout,
      firstCallMs: scoring.first_call_timeout,
    })),
  }));
  const plan: Plan = {
    plugins,
    rubrics: specs,
    map: input.map.messages === undefined ? input.map : { ...input.map, completion: input.map.messages },
    transcript,
    keep: output.keep,
    maxLineBytes: input.max_line_bytes,
    timed: metrics.port !== undefined,
    estimatorInput: estimator?.input === undefined ? undefined : { estimator: name, path: estimator.input },
  };
  return {
    plan,
    estimator,
    estimatorOptions,
    estimatorName: name,
    scalingOfStep: estimator?.overStep?.(estimatorOptions),
    group,
    scoring: { ...scoring, ...sized(scoring, thisMachine) },
    python,
    input,
    output,
    server,
    nats,
    metrics,
  };
}

/** Whoever sets `workers` means to bound all the work. */
export function sized(
  { workers, processes }: Pick<Scoring, "workers" | "processes">,
  machine: () => Machine,
): { workers: number; processes: number } {
  if (workers !== undefined) return { workers, processes: processes ?? workers };
  const { cores, bytes } = machine();
  const fitting = Math.max(1, Math.min(cores, Math.round(bytes / PROCESS_BYTES)));
  return { workers: Math.min(cores, MOST_THREADS), processes: processes ?? fitting };
}
