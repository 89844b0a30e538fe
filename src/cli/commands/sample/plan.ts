// Sets up a `sample` run from its flags.

import * as z from "zod";
import type { Settings } from "../../../config/settings.js";
import { Address } from "../../../endpoint/address.js";
import { Endpoint } from "../../../endpoint/endpoint.js";
import { openAiKeyFor, withheldKeyAdvice } from "../../../endpoint/openai-key.js";
import { GeneratorInput } from "../../../generator/generator.js";
import { ROUTES, type Sampling } from "../../../generator/payload.js";
import { FROM_SERVER, MAX_GROUP_SIZE, type Prompt, PromptReader, SAMPLED_MAP } from "../../../generator/prompt.js";
import { resolveInputs } from "../../../io/read/inputs.js";
import type { Plan } from "../../../model/plan.js";
import { readOptions, referencesOf, supportingFiles } from "../../../pipeline/input.js";
import { fieldAt } from "../../../records/read-record.js";
import { router } from "../../../rewards/router.js";
import { ConfigError, RecordError } from "../../../util/errors.js";
import { type JsonObject, jsonOrText } from "../../../util/json.js";
import type { Log } from "../../../util/log.js";
import { duration } from "../../../util/quantities.js";
import { validate } from "../../../util/validation.js";
import { assignment, setPath } from "../../flags.js";
import { pipelineSettings } from "../../pipeline-flags.js";
import type { RunPlan } from "../../run.js";
import type { SampleFlags } from "./flags.js";

/** Nothing else records these, so rows have them whatever `--keep` says. */
const ALWAYS_KEPT = ["prompt", "completion", "finish_reason", "stop_reason", "completion_tokens", ...FROM_SERVER];

/** Keys of the request that `--extra-body` may not set, and what does. */
const OWNED_KEYS = new Map([
  ["model", "--model"],
  ["n", "--group-size and --max-choices"],
  ["seed", "--seed"],
  ["messages", "the prompts"],
  ["prompt", "the prompts"],
]);

export async function samplePlan(path: string, flags: SampleFlags, log: Log): Promise<RunPlan> {
  // Every rollout gets a completion or an abort, so a time-out could only split a group that is slow to generate.
  const settings = await pipelineSettings(flags, [["group.timeout", "3650d"]]);
  const { plan, group } = settings;
  if (group.size === undefined) throw new ConfigError("say how many completions each prompt gets, with --group-size N");
  validate(z.int().max(MAX_GROUP_SIZE), group.size, "--group-size");
  const [prompts, ...others] = resolveInputs([path]);
  if (prompts === undefined || others.length > 0)
    throw new ConfigError(`${path} is a folder; name one file of prompts`);

  const sampling = samplingOf(flags);
  const address = new Address(flags.baseUrl, flags.apiKey ?? openAiKeyFor(flags.baseUrl));
  const keyAdvice = flags.apiKey === undefined ? withheldKeyAdvice(flags.baseUrl, "--api-key") : undefined;
  const idleTimeoutMs = validate(duration, flags.idleTimeout, "--idle-timeout");
  const endpoint = new Endpoint(address, ROUTES[sampling.endpoint], { idleTimeoutMs, log, keyAdvice });
  const generator = new GeneratorInput(prompts, endpoint, {
    sampling,
    concurrency: validate(z.int().min(1).max(10_000), flags.concurrency, "--concurrency"),
    maxChoices: maxChoicesOf(flags, plan),
    retries: validate(z.int().min(0), flags.retries, "--retries"),
    maxLineBytes: plan.maxLineBytes,
    reading: readOptions(settings),
    reader: new PromptReader(plan.map, group.size, await referencesOf(settings)),
    check: promptCheck(plan, sampling),
    log,
  });
  return {
    settings: forSampledRollouts(settings),
    inputs: () => [generator],
    read: [prompts.stats, ...supportingFiles(settings, flags.config)],
    endless: prompts.live,
    notes: () => generator.notes(),
  };
}

function forSampledRollouts(settings: Settings): Settings {
  const given = settings.plan.keep;
  const keep = given === "all" || given.length === 0 ? "all" : [...ALWAYS_KEPT, ...given];
  // References are joined to the prompts, before any completion is paid for.
  const input = { ...settings.input, references: undefined };
  return { ...settings, input, plan: { ...settings.plan, map: SAMPLED_MAP, keep } };
}

function samplingOf(flags: SampleFlags): Sampling {
  const { model, endpoint, system } = flags;
  if (endpoint === "completions" && system !== undefined) throw new ConfigError("--system needs the chat endpoint");
  const parameters: JsonObject = {
    temperature: validate(z.number().min(0).optional(), flags.temperature, "--temperature"),
    top_p: validate(z.number().gt(0).max(1).optional(), flags.topP, "--top-p"),
    max_tokens: validate(z.int().min(1).optional(), flags.maxTokens, "--max-tokens"),
  };
  for (const [key, value] of (flags.extraBody ?? []).map((text) => assignment("--extra-body", text))) {
    const owner = OWNED_KEYS.get(key.split(".")[0] as string);
    if (owner !== undefined) throw new ConfigError(`--extra-body cannot set "${key}", which comes from ${owner}`);
    setPath(parameters, key, jsonOrText(value));
  }
  return { model, endpoint, system, seed: validate(z.int().min(0).optional(), flags.seed, "--seed"), parameters };
}

function maxChoicesOf({ maxChoices, seed }: SampleFlags, { estimatorInput }: Plan): number {
  const given = validate(z.int().min(1).optional(), maxChoices, "--max-choices");
  // Servers differ on whether a request's choices share its seed, and would then all be the same.
  if (seed !== undefined && given !== undefined && given > 1) {
    throw new ConfigError("with --seed each completion is a request of its own, so --max-choices must be 1");
  }
  // Only a request for one completion says how many tokens it has.
  const alone = seed !== undefined || estimatorInput?.path === "completion_tokens";
  return given ?? (alone ? 1 : Number.POSITIVE_INFINITY);
}

function promptCheck({ rubrics, estimatorInput }: Plan, { endpoint }: Sampling): (prompt: Prompt) => void {
  const route = router(rubrics.map(({ task }) => task));
  return (prompt) => {
    route(prompt.task);
    if (endpoint === "completions" && typeof prompt.prompt !== "string") {
      throw new RecordError("the completions endpoint takes text, but this prompt is chat messages");
    }
    if (estimatorInput === undefined || estimatorInput.path === "completion_tokens") return;
    if (!Number.isFinite(fieldAt(prompt, estimatorInput.path.split(".")))) {
      throw new RecordError(`the estimator ${estimatorInput.estimator} needs a number in ${estimatorInput.path}`);
    }
  };
}
