// Binds the terms of a plan to the functions that they name, and leaves out those that run in other processes.

import { moduleOf, type Plan, type TermSpec } from "../../model/plan.js";
import type { Rollout, Score, TranscriptSettings } from "../../model/rollout.js";
import { scoreLabels } from "../../model/row.js";
import { Registry } from "../../rewards/registry.js";
import { scoreOfError, scoreOfResult, tracedScore } from "../../rewards/result.js";
import { Rubric } from "../../rewards/rubric.js";
import { forPlugin } from "../../transcript/rollout.js";
import { ConfigError } from "../../util/errors.js";
import type { Literal } from "../../util/json-writer.js";
import { type Callable, callableFor, type ScoreFunction } from "../loading/callable.js";
import type { Progress } from "./progress.js";

export type BoundTerm = (completion: string, rollout: Rollout, progress: Progress) => Score | Promise<Score>;

export interface BoundRubric {
  /** Without the conditions that only the main thread can check. */
  rubric: Rubric;
  labels: Literal[];
  /** Whether any were left out, so that its scores must be checked against them. */
  ranAhead: boolean;
  /** Absent for a term that runs in another process. */
  terms: (BoundTerm | undefined)[];
  transcript: TranscriptSettings;
}

export interface Bound {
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
    const call = caller(instantiate(), plan.explain ? tracedScore : scoreOfResult);
    if (builtIn || guards === undefined) return call;
    const { contain } = guards;
    return (completion, rollout, progress) => contain(progress, name, () => call(completion, forPlugin(rollout)));
  };
  const bindRubric = async (terms: TermSpec[]): Promise<BoundRubric> => {
    const callables: (Callable | undefined)[] = [];
    for (const term of terms) {
      const isElsewhere = term.python || (term.isolate === "process" && moduleOf(term.use));
      callables.push(isElsewhere ? undefined : await callableFor(term, registry, loader));
    }
    const deferred = new Rubric(terms).withDependents(terms.map((term, index) => needsProcess(term, callables[index])));
    const isKnown = (name: string | undefined): boolean => !deferred[terms.findIndex((term) => term.name === name)];
    const own = terms.map(({ requires, unless, ...term }) => ({
      ...term,
      requires: isKnown(requires) ? requires : undefined,
      unless: isKnown(unless) ? unless : undefined,
    }));
    // A built-in can run before its condition is known, since nothing shows that it did. A plug-in must wait.
    const bound = callables.map((callable, index) =>
      callable && (!deferred[index] || (callable.builtIn && !needsProcess(terms[index] as TermSpec, callable)))
        ? bindTerm(callable, terms[index] as TermSpec)
        : undefined,
    );
    const ranAhead = terms.some(({ requires, unless }) => !isKnown(requires) || !isKnown(unless));
    const labels = scoreLabels(terms.map(({ name }) => name));
    return { rubric: new Rubric(own), labels, ranAhead, terms: bound, transcript: plan.transcript };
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
  return { registry, rubrics, logged: async () => guards?.logged() };
}

/** A thread makes one call at a time, for one rollout. */
function needsProcess({ name, isolate }: TermSpec, callable: Callable | undefined): boolean {
  if (callable === undefined || isolate === "process") return true;
  if ((callable.judge ?? callable.sandbox) !== undefined && isolate === "thread")
    throw new ConfigError(`${name}: a ${callable.judge ? "judge" : "sandbox"} cannot run with isolate: thread`);
  if (callable.scope === "rollout") return callable.isAsync && isolate !== "thread";
  if (isolate === "thread") throw new ConfigError(`${name}: ${callable.scope} scope cannot run with isolate: thread`);
  return true;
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
