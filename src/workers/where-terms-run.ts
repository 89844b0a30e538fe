import type { Scope, TermSpec } from "../model/plan.js";
import { moduleOf } from "../model/plan.js";
import { Rubric } from "../rewards/rubric.js";
import { ConfigError } from "../util/errors.js";
import type { HostRole } from "./processes/protocol.js";
/** What loading a reward has shown of it. */
export interface RewardTraits {
  scope: Scope;
  /** Whether its calls may overlap, as an async function's do. */
  concurrent: boolean;
  builtIn?: boolean;
  /** What it calls on, which a thread cannot wait for. */
  uses?: "judge" | "sandbox" | undefined;
}

export interface Place {
  runner: "thread" | "node" | "python";
  /** Which of its language's processes run it. */
  role: HostRole;
  /** A thread cannot tell its score: it runs in a process, or its conditions lead back to a term that does. */
  deferred: boolean;
  /** It needs the whole group, or its conditions lead back to a term that does. */
  afterGroup: boolean;
}

/**
 * Where each term of a rubric runs. A thread has no traits of a reward that it must not load, and needs none to tell
 * the runner. Throws a `ConfigError` for a term that asks for a thread and cannot have one.
 */
export function whereTermsRun(terms: readonly TermSpec[], traits: readonly (RewardTraits | undefined)[]): Place[] {
  const rubric = new Rubric(terms);
  const inProcess = terms.map((term, index) => needsProcess(term, traits[index]));
  const deferred = rubric.withDependents(inProcess);
  const afterGroup = rubric.withDependents(traits.map((found) => found?.scope === "group"));
  return terms.map(({ python }, index): Place => {
    const { builtIn, concurrent } = traits[index] ?? {};
    // A built-in can run before its condition is known, since nothing shows that it did. A plug-in must wait.
    const onThread = !deferred[index] || (builtIn && !inProcess[index]);
    return {
      runner: onThread ? "thread" : python ? "python" : "node",
      role: concurrent ? "concurrent" : "serial",
      deferred: deferred[index] === true,
      afterGroup: afterGroup[index] === true,
    };
  });
}

/** Whether the threads load a term's reward. They leave alone the user's code that is sure to run elsewhere. */
export function loadsOnThreads({ python, isolate, use }: TermSpec): boolean {
  return !python && !(isolate === "process" && moduleOf(use));
}

/** A thread makes one call at a time, for one rollout. */
function needsProcess({ name, python, isolate }: TermSpec, traits: RewardTraits | undefined): boolean {
  if (traits === undefined || python || isolate === "process") return true;
  const { scope, concurrent, uses } = traits;
  if (isolate !== "thread") return concurrent || scope !== "rollout";
  if (uses === undefined && scope === "rollout") return false;
  throw new ConfigError(`${name}: ${uses ? `a ${uses}` : `${scope} scope`} cannot run with isolate: thread`);
}
