// Binds the terms of a plan to the functions that they name, and leaves out those that run in other processes.

import type { Score } from "../../model/output.js";
import type { Plan, TermSpec } from "../../model/plan.js";
import type { Rollout, TranscriptSettings } from "../../model/rollout.js";
import { scoreLabels } from "../../model/score-json.js";
import { Registry } from "../../rewards/registry.js";
import { scoreOfError, scoreOfResult, tracedScore } from "../../rewards/result.js";
import { Rubric } from "../../rewards/rubric.js";
import { forPlugin } from "../../transcript/rollout.js";
import { ConfigError } from "../../util/errors.js";
import type { Literal } from "../../util/json-writer.js";
import { type Callable, callableFor, type ScoreFunction } from "../loading/callable.js";
import { Rules } from "../parsing/parsing.js";
import type { RewardTraits } from "../where-terms-run.js";
import { loadsOnThreads, whereTermsRun } from "../where-terms-run.js";
import type { Progress } from "./progress.js";

type BoundTerm = (completion: string, rollout: Rollout, progress: Progress) => Score | Promise<Score>;

export interface BoundRubric {
  /** Without the conditions that only the main thread can check. */
  rubric: Rubric;
  labels: Literal[];
  /** Whether any were left out, so that its scores must be checked against them. */
  ranAhead: boolean;
  /** Absent for a term that runs in another process. */
  terms: (BoundTerm | undefined)[];
  traits: (RewardTraits | undefined)[];
  transcript: TranscriptSettings;
}

export interface Bound {
  rules: Rules;
  registry: Registry;
  rubrics: BoundRubric[];
  /** Resolves once all that plug-ins printed has been logged. */
  logged(): Promise<void>;
}

export async function bind(plan: Plan): Promise<Bound> {
  // Only users' code needs the loader and the guards, which take longer to load than all the built-ins.
  let guards: typeof import("./contain.js") | undefined;
  const loader = async () => {
    if (guards === undefined) (await import("../loading/sources.js")).useScripts(plan.scripts ?? {});
    guards ??= await import("./contain.js");
    return import("../loading/plugins.js");
  };
  const registry = new Registry(plan.pythonNames);
  for (const path of plan.plugins) if (!path.endsWith(".py")) await (await loader()).register(path, registry);

  const bindTerm = ({ builtIn, instantiate }: Callable, { name }: TermSpec): BoundTerm => {
    const call = caller(instantiate(), plan.traces ? tracedScore : scoreOfResult);
    if (builtIn || guards === undefined) return call;
    const { contain } = guards;
    return (completion, rollout, progress) => contain(progress, name, () => call(completion, forPlugin(rollout)));
  };
  const bindRubric = async (terms: TermSpec[]): Promise<BoundRubric> => {
    const callables: (Callable | undefined)[] = [];
    for (const term of terms)
      callables.push(loadsOnThreads(term) ? await callableFor(term, registry, loader) : undefined);
    const traits = callables.map((callable) => callable && rewardTraits(callable));
    const places = whereTermsRun(terms, traits);
    const isKnown = (name: string | undefined): boolean =>
      !places[terms.findIndex((term) => term.name === name)]?.deferred;
    const own = terms.map(({ requires, unless, ...term }) => ({
      ...term,
      requires: isKnown(requires) ? requires : undefined,
      unless: isKnown(unless) ? unless : undefined,
    }));
    const bound = terms.map((term, index) =>
      places[index]?.runner === "thread" ? bindTerm(callables[index] as Callable, term) : undefined,
    );
    const ranAhead = terms.some(({ requires, unless }) => !isKnown(requires) || !isKnown(unless));
    const labels = scoreLabels(terms.map(({ name }) => name));
    return { rubric: new Rubric(own), labels, ranAhead, terms: bound, traits, transcript: plan.transcript };
  };

  const rubrics: BoundRubric[] = [];
  for (const { task, terms } of plan.rubrics) {
    try {
      rubrics.push(await bindRubric(terms));
    } catch (error) {
      const several = plan.rubrics.length > 1 && error instanceof ConfigError;
      throw several ? new ConfigError(`rubrics.${task}: ${error.message}`) : error;
    }
  }
  const rules = new Rules(
    plan,
    rubrics.map(({ terms }) => terms.includes(undefined)),
  );
  return { rules, registry, rubrics, logged: async () => guards?.logged() };
}

function rewardTraits({ scope, isAsync, builtIn, judge, sandbox }: Callable): RewardTraits {
  return { scope, concurrent: isAsync, builtIn, uses: judge ? "judge" : sandbox && "sandbox" };
}

function caller(score: ScoreFunction, toScore: (result: unknown) => Score) {
  return (completion: string, rollout: Rollout): Score | Promise<Score> => {
    try {
      const result = score(completion, rollout.reference, rollout);
      return isThenable(result) ? Promise.resolve(result).then(toScore).catch(scoreOfError) : toScore(result);
    } catch (error) {
      return scoreOfError(error);
    }
  };
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | null | undefined)?.then === "function";
}
