// Finds a group that agrees on an answer which its reference rejects.

import { verify } from "../../math/verify.js";
import { unlessFails } from "../../util/errors.js";
import { sumOf } from "../../util/lists.js";
import { answerOf, type Member } from "../group.js";

/** The share of a group that must give the same wrong answer to cast doubt on the reference. */
const AGREEMENT = 0.75;
/** Comparing meanings is slow, so it is only done where the answers have few spellings, and are short. */
const MAX_SPELLINGS = 5;
const MATH = /^(?=.*\d).{1,80}$/;
const INTEGER = /^-?[1-9]\d*$/;
const DECIMAL = /^-?\d{1,12}(?:\.\d+)?$/;

export interface Agreement {
  seat: number;
  count: number;
}

export function agreedWrong(members: Member[], decided: number, right: number): Agreement | undefined {
  // Where no rollout is right, a majority is enough.
  const majority = right === 0 ? Math.max(3, Math.floor(decided / 2) + 1) : decided;
  const needed = Math.max(2, Math.min(AGREEMENT * decided, majority));
  if (decided - right < needed) return undefined;
  const votes = new Map<string, Agreement & { answer: string }>();
  for (const [seat, member] of members.entries()) {
    const answer = member.correct === false ? answerOf(member)?.trim() : undefined;
    if (!answer) continue;
    const spelling = INTEGER.test(answer) ? answer : answer.replace(/\s+/g, "").toLowerCase();
    const vote = votes.get(spelling) ?? { answer, seat, count: 0 };
    votes.set(spelling, vote);
    vote.count++;
  }
  const spellings = [...votes.values()].sort((a, b) => b.count - a.count).slice(0, MAX_SPELLINGS);
  for (const [at, { answer, seat }] of spellings.entries()) {
    const rest = spellings.slice(at);
    if (sumOf(rest, ({ count }) => count) < needed) break;
    const count = sumOf(rest, (other) => (meanTheSame(other.answer, answer) ? other.count : 0));
    if (count >= needed) return { seat, count };
  }
  return undefined;
}

export function meanTheSame(a: string, b: string): boolean {
  if (a === b) return true;
  if (DECIMAL.test(a) && DECIMAL.test(b)) return Number(a) === Number(b);
  if (!MATH.test(a) || !MATH.test(b)) return false;
  return unlessFails(() => verify(a, b) || verify(b, a)) === true;
}
