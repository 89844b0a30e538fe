import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import type { z } from "zod";
import type { Estimator } from "../advantages/estimator.js";
import { estimators } from "../advantages/registry.js";
import { ConfigError } from "../core/errors.js";
import { hashValue } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { Plan, RubricSpec, TermSpec } from "../core/plan.js";
import { section, unknownName, validate } from "../core/validation.js";
import { resolveInputs } from "../io/inputs.js";
import { expand } from "./expand.js";
import { type Config, configSchema } from "./schema.js";

export const DEFAULT_REWARD = "math";

/** A checked configuration with its defaults filled in. Times are in milliseconds. */
export interface Settings
  extends Pick<
    z.output<typeof configSchema>,
    "group" | "scoring" | "python" | "input" | "output" | "server" | "nats" | "metrics"
  > {
  plan: Plan;
  estimator: Estimator | undefined;
  estimatorOptions: Record<string, unknown>;
  /** Covers what decides rewards and advantages: the rubrics, the estimator and the group size. */
  configHash: string;
}

export type ServerSettings = Settings["server"];

export function resolveSettings(config: Config | JsonObject): Settings {
  const { rubrics = { default: DEFAULT_REWARD }, ...rest } = config as JsonObject;
  const checked = validate(configSchema, expand({ ...rest, rubrics }, process.cwd()));
  const { plugins, transcript, group, scoring, python, input, output, server, nats, metrics } = checked;

  const { estimator: name, ...given } = checked.advantage;
  const estimator = estimators.get(name);
  if (estimator === undefined && name !== "none") {
    throw new ConfigError(`advantage: ${unknownName("estimator", name, [...estimators.keys(), "none"])}`);
  }
  if (estimator === undefined && (output.emit === "groups" || output.drop_flat)) {
    throw new ConfigError("the estimator none forms no groups, so it cannot go with --emit groups or --drop-flat");
  }
  const estimatorOptions = validate(section(estimator?.options.shape ?? {}, `${name} option`), given, "advantage");

  const specs = Object.entries(checked.rubrics).map(([task, terms]) => ({
    task,
    terms: Object.entries(terms).map(([term, { timeout, ...spec }]) => ({
      name: term,
      ...spec,
      timeoutMs: timeout ?? scoring.timeout,
    })),
  }));
  const plan: Plan = {
    plugins,
    rubrics: specs,
    map: input.map,
    transcript,
    keep: output.keep,
    maxLineBytes: input.max_line_bytes,
    timed: metrics.port !== undefined,
    estimatorInput: estimator?.input === undefined ? undefined : { estimator: name, path: estimator.input },
  };
  const reading = Object.keys(transcript).length > 0 ? [transcript] : [];
  const configHash = hashValue([specs.map(withoutKeys), name, estimatorOptions, group.size, ...reading]);
  return {
    plan,
    estimator,
    estimatorOptions,
    configHash,
    group,
    scoring,
    python,
    input,
    output,
    server,
    nats,
    metrics,
  };
}

/** A judge's key can be replaced without changing any result. */
function withoutKeys({ task, terms }: RubricSpec): RubricSpec {
  const keyless = ({ api_key: _, judge_api_key: __, ...options }: TermSpec["options"]) => options;
  return { task, terms: terms.map((term) => ({ ...term, options: keyless(term.options) })) };
}

/** Covers all that must stay the same while rollouts are stored, and be the same on every node that reads them. */
export function storageHash({ configHash, plan, input, output }: Settings): string {
  const references = input.references === undefined ? [] : contentHashes(input.references);
  return hashValue([configHash, plan.map, plan.maxLineBytes, plan.keep, output.drop_flat, ...references]);
}

function contentHashes(path: string): string[] {
  const stats = statSync(path);
  // A pipe has been read already, and cannot be again.
  if (!stats.isFile() && !stats.isDirectory()) return [path];
  return resolveInputs([path]).map((file) => hash("sha256", readFileSync(file.name)));
}
