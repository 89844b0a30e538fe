// What each trainer's protocol answers.

import type { ScoredRollout } from "../model/scored.js";
import { verdictOf } from "../model/term-result.js";

export interface Answer {
  /** With the fallback for any that is unscored. */
  rewards: number[];
  rollouts: ScoredRollout[];
  request: Buffer;
}

/** A term of such a name would replace another figure in the trainer's log. */
const TAKEN = /^(?:accuracy|unscored|reward|score|return|kl|components|\w+_length)$/;

export function toSlime({ rewards }: Answer): Buffer {
  return asJson(rewards[0]);
}

export function toOpenRlhf({ rewards, rollouts }: Answer): Buffer {
  const figures = rollouts.map(figuresOf);
  const names = Object.keys(figures[0] ?? { unscored: 0 });
  const logs = Object.fromEntries(names.map((name) => [name, figures.map((own) => own[name])]));
  return asJson({ rewards, scores: rewards, extra_logs: logs });
}

/** The request again, unparsed, with more fields. Where it had one of those, a reader takes the later. */
export function toNemoGym({ rewards: [reward], rollouts, request }: Answer): Buffer {
  const rollout = rollouts[0] as ScoredRollout;
  const isUnscored = rollout.reward === null;
  const { accuracy, unscored, ...terms } = figuresOf(rollout);
  const added = {
    reward,
    accuracy,
    unscored,
    reward_components: terms,
    // Gym plots only the numbers at the top.
    ...Object.fromEntries(Object.entries(terms).map(([name, value]) => [`reward_${name}`, value])),
    mask_sample: isUnscored,
    failure_kind: isUnscored ? "verifier_error" : null,
    failure_reason: isUnscored ? whyUnscored(rollout) : null,
  };
  return Buffer.concat([request.subarray(0, request.lastIndexOf("}")), Buffer.from(","), asJson(added).subarray(1)]);
}

export function whyUnscored(rollout: ScoredRollout): string {
  for (const [term, score] of Object.entries(rollout.scores())) {
    if (score.status === "failed") return `${term} failed (${score.code}): ${score.message}`;
  }
  return "no term applied to it";
}

/** These logs hold only numbers, under the same names for every rollout, so a term that counted for nothing is 0. */
function figuresOf(rollout: ScoredRollout): Record<string, number> {
  const { terms, reward } = rollout;
  const names = Object.keys(rollout.scores()).map((name) => (TAKEN.test(name) ? `term_${name}` : name));
  return {
    ...Object.fromEntries(names.map((name, index) => [name, terms[index]?.value ?? 0])),
    accuracy: Number(verdictOf(terms[0]) === true),
    unscored: Number(reward === null),
  };
}

function asJson(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}
