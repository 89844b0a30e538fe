// Loads the terms that a Node host runs, and turns what they return into replies.

import { completionText } from "../../model/messages.js";
import type { Score } from "../../model/output.js";
import type { TermSpec } from "../../model/plan.js";
import type { Rollout } from "../../model/rollout.js";
import { Registry } from "../../rewards/registry.js";
import { failed, scoreOfError, scoreOfResult, tracedScore } from "../../rewards/result.js";
import { sandboxes } from "../../sandbox/sandboxes.js";
import { forPlugin, TranscribedRollout } from "../../transcript/rollout.js";
import { ConfigError, messageOf } from "../../util/errors.js";
import { kindOf } from "../../util/json.js";
import { type Callable, callableFor } from "../loading/callable.js";
import * as plugins from "../loading/plugins.js";
import { useScripts } from "../loading/sources.js";
import { type Payload, rolloutOf } from "../payload.js";
import type { Failure, Load, Reply, TermTraits } from "./protocol.js";

export interface HostedFunction {
  name: string;
  traits: TermTraits;
  call(payloads: Payload[]): Promise<Reply[2]>;
}

export async function loadTerms(load: Load): Promise<HostedFunction[]> {
  const { plugins: paths, terms, sandboxes: capacity } = load;
  useScripts(load.sources ?? {});
  const registry = new Registry();
  for (const path of paths) await plugins.register(path, registry);
  const functions: HostedFunction[] = [];
  if (capacity !== undefined) sandboxes.configure(capacity);
  for (const term of terms) {
    const callable = await callableFor(term, registry, async () => plugins);
    if (callable.sandbox?.lazy === false) {
      await sandboxes.check(callable.sandbox).catch((error) => {
        throw new ConfigError(`${term.name}: ${messageOf(error)}`);
      });
    }
    functions.push(hosted(callable, term, callable.sandbox && capacity?.workers, load));
  }
  return functions;
}

function hosted(
  { builtIn, scope, isAsync, judge, instantiate }: Callable,
  term: TermSpec,
  slots: number | undefined,
  { transcript: settings, traces }: Load,
): HostedFunction {
  const score = instantiate();
  const toScore = traces ? tracedScore : scoreOfResult;
  const read = (payload: Payload): Rollout => {
    const rollout = new TranscribedRollout(rolloutOf(payload), settings);
    return builtIn ? rollout : forPlugin(rollout);
  };
  const call = async (rollouts: Rollout[]): Promise<Reply[2]> => {
    const texts = rollouts.map(({ completion }) => completionText(completion));
    const references = rollouts.map(({ reference }) => reference);
    if (scope === "rollout") return [resultOf(toScore(await score(texts[0], references[0], rollouts[0])))];
    const results = await score(texts, references, rollouts);
    if (Array.isArray(results) && results.length === rollouts.length) {
      const scores = Array.from(results, (result) => Promise.resolve(result).then(toScore, scoreOfError));
      return (await Promise.all(scores)).map(resultOf);
    }
    const found = Array.isArray(results) ? `${results.length} results` : kindOf(results);
    return failureOf(failed("bad_result", `${term.name} returned ${found} for ${rollouts.length} rollouts`));
  };
  return {
    traits: { scope, concurrent: isAsync, judge, sandboxes: slots },
    name: term.name,
    call: (payloads) => call(payloads.map(read)).catch((error) => failureOf(scoreOfError(error))),
  };
}

/** Checking happens here, since JSON would turn NaN and undefined into null. */
function resultOf(score: Score): Exclude<Reply[2], Failure>[number] {
  if (score.status === "failed") return failureOf(score);
  const { status: _, ...details } = score;
  return { value: null, ...details, shaping: score.status === "scored" && score.correct === null };
}

function failureOf({ code, message }: Extract<Score, { status: "failed" }>): Failure {
  return { failed: code, message };
}
