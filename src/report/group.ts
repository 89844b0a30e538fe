// A finished group as the report takes it, whether it was scored now or before.

import type { GroupName } from "../model/group-key.js";
import type { Score } from "../model/output.js";
import type { Facts, Texts } from "../records/facts.js";

export interface Member {
  id: string;
  reward: number | null;
  /** Absent with the estimator `none`. */
  advantage?: number | undefined;
  correct: boolean | null;
  /** In the order of the rubric. */
  scores: Record<string, Score>;
  facts: Facts;
  texts(): Texts;
  /** The field that the estimator reads, by its path. */
  estimatorInput(path: string): number | undefined;
}

export interface RunGroup extends GroupName {
  members: Member[];
  /** False for a straggler, and where the input lacks some of the rows that the advantages came from. */
  whole: boolean;
  /** Set for recorded rollouts that got only their rewards, and have been put together here. */
  lacksAdvantages?: boolean;
}

/** The score that gives the verdict. */
export function decidingScore({ scores }: Member): Score | undefined {
  for (const name in scores) return scores[name];
  return undefined;
}

export function answerOf(member: Member): string | undefined {
  const score = decidingScore(member);
  return score?.status === "scored" ? score.answer : undefined;
}

export function reasonOf(score: Score | undefined): string | undefined {
  return score?.status === "failed" ? `${score.code}: ${score.message}` : score?.explanation;
}

/** Why a term has refused the reference, if one has. */
export function referenceFault({ scores }: Pick<Member, "scores">): string | undefined {
  for (const name in scores) {
    const score = scores[name];
    if (score?.status === "failed" && score.code === "bad_reference") return score.message;
  }
  return undefined;
}
