// Scores made-up completions by the usual pipeline, as one group for each prompt.

import { resolveSettings, type Settings } from "../config/settings.js";
import { type Prompt, SAMPLED_MAP } from "../generator/prompt.js";
import { objectInput } from "../io/read/objects.js";
import type { Score } from "../model/output.js";
import { verdictOf } from "../model/term-result.js";
import { inputCredits } from "../pipeline/credits.js";
import type { Engine } from "../pipeline/engine.js";
import { Stream } from "../pipeline/stream.js";
import { stringifyJson } from "../util/json.js";
import type { Completion } from "./exploits.js";

export interface Trial {
  prompt: Prompt;
  completions: Completion[];
}

export interface Tried extends Completion {
  reward: number | null;
  correct: boolean | null;
  scores: Record<string, Score>;
}

/** For rewards that read a completion's length in tokens. */
const CHARACTERS_PER_TOKEN = 4;

/** A training run's rubrics, without its estimator, its filters or its way of reading rollouts. */
export function forTrials(settings: Settings): Settings {
  const { scoring, python, input, plan } = settings;
  return {
    ...resolveSettings({}),
    scoring,
    python,
    input: { ...input, references: undefined },
    plan: { ...plan, map: SAMPLED_MAP, keep: [], estimatorInput: undefined, timed: false },
  };
}

/** Gives each trial's results, in order. */
export async function scoreTrials(trials: Trial[], engine: Engine, stop: AbortSignal): Promise<Tried[][]> {
  function* records(): Generator<object> {
    for (const [group, { prompt, completions }] of trials.entries()) {
      for (const [index, { completion, finish_reason = "stop" }] of completions.entries()) {
        const completion_tokens = Math.ceil(stringifyJson(completion).length / CHARACTERS_PER_TOKEN);
        const naming = { id: `${prompt.id}-${index}`, group, group_size: completions.length };
        yield { ...prompt.fields, ...naming, completion, finish_reason, completion_tokens };
      }
    }
  }
  const results: Tried[][] = [];
  const stream = new Stream(engine, { live: false, credits: inputCredits(engine.settings, stop) });
  const refuse = ({ reason }: { reason: string }): never => {
    throw new Error(`a prompt cannot be scored: ${reason}`);
  };
  await stream
    .read([objectInput(records())])
    .pipe(stream.score(refuse), stream.collect(), stream.finish())
    .forEach((groups) => {
      for (const { members } of groups) {
        const { completions } = trials[results.length] as Trial;
        results.push(
          members.map((member, index) => ({
            ...(completions[index] as Completion),
            reward: member.reward,
            correct: verdictOf(member.terms[0]),
            scores: member.scores(),
          })),
        );
      }
    });
  if (stop.aborted) throw new Error("stopped before the end of the check");
  return results;
}
