// Binds the terms of a plan to the functions that they name.
import { ConfigError } from "../core/errors.js";
import { moduleOf, type Plan, type TermSpec } from "../core/plan.js";
import type { Rollout, Score } from "../core/records.js";
import { section, validate } from "../core/validation.js";
import { isReward, type Reward, type RewardFunction } from "../rewards/define.js";
import { builtIns, Registry } from "../rewards/registry.js";
import { scoreOfError, scoreOfResult, tracedScore } from "../rewards/result.js";
import { Rubric } from "../rewards/rubric.js";
import type { Ledger } from "./ledger.js";

export type BoundTerm = (completion: string, rollout: Rollout, ledger: Ledger) => Score | Promise<Score>;

export interface BoundRubric {
  rubric: Rubric;
  terms: BoundTerm[];
}

export interface Bound {
  registry: Registry;
  rubrics: BoundRubric[];
  /** Resolves once all that plug-ins printed has been logged. */
  logged(): Promise<void>;
}

export async function bind(plan: Plan): Promise<Bound> {
  // Only users' code needs the loader and the guards, which take longer to load than all the built-ins.
  let plugins: typeof import("./plugins.js") | undefined;
  const loader = async () => (plugins ??= await import("./plugins.js"));
  const registry = new Registry();
  for (const path of plan.plugins) await (await loader()).register(path, registry);

  const bindTerm = async (term: TermSpec): Promise<BoundTerm> => {
    const module = moduleOf(term.use);
    const reward = module
      ? await (await loader()).exportedReward(module.file, module.exported)
      : registry.get(term.use);
    const call = caller(reward, term, plan.explain ? tracedScore : scoreOfResult);
    if (isReward(reward) && builtIns.includes(reward)) return call;
    const { contain } = await loader();
    return (completion, rollout, ledger) => contain(ledger, () => call(completion, ownCopy(rollout)));
  };

  const rubrics: BoundRubric[] = [];
  for (const { task, terms } of plan.rubrics) {
    try {
      const bound: BoundTerm[] = [];
      for (const term of terms) bound.push(await bindTerm(term));
      rubrics.push({ rubric: new Rubric(terms), terms: bound });
    } catch (error) {
      const several = plan.rubrics.length > 1 && error instanceof ConfigError;
      throw several ? new ConfigError(`rubrics.${task}: ${error.message}`) : error;
    }
  }
  return { registry, rubrics, logged: async () => plugins?.logged() };
}

/** With unknown fields on it too. What other terms and a whole group's members share is copied, in case it is changed. */
function ownCopy(rollout: Rollout): Rollout {
  const copy = <Value>(value: Value): Value => (typeof value === "object" ? structuredClone(value) : value);
  const { prompt, completion, reference, metadata } = rollout;
  const copies = {
    prompt: copy(prompt),
    completion: copy(completion),
    reference: copy(reference),
    metadata: copy(metadata),
  };
  return { ...rollout.fields, ...rollout, ...copies };
}

function caller(reward: Reward | RewardFunction, term: TermSpec, toScore: (result: unknown) => Score) {
  const score = isReward(reward) ? reward.score.bind(reward) : reward;
  const options = isReward(reward) ? checkedOptions(reward, term) : term.options;
  return (completion: string, rollout: Rollout): Score | Promise<Score> => {
    try {
      const result = score(completion, rollout.reference, rollout, options);
      return isThenable(result) ? Promise.resolve(result).then(toScore).catch(scoreOfError) : toScore(result);
    } catch (error) {
      return scoreOfError(error);
    }
  };
}

function checkedOptions({ options }: Reward, term: TermSpec): Record<string, unknown> {
  const where = `${term.name}.options`;
  // The first pass names unknown options; the second applies rules that span several.
  if (options.def.catchall === undefined) validate(section(options.shape, "option"), term.options, where);
  return validate(options, term.options, where);
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === "function";
}
