// What can be told from one group alone.

import { moments } from "../../advantages/statistics.js";
import { mixedHash } from "../../util/hash.js";
import type { Member, RunGroup } from "../group.js";
import type { GroupKind, LengthUnit, Sign } from "../shape.js";
import type { Agreement } from "./agreement.js";
import { agreedWrong } from "./agreement.js";

const VERDICTS = [true, false, null];

export interface Inspected extends RunGroup {
  /** Decides which groups become examples: the same on every run, and unrelated to anything in them. */
  rank: number;
  /** False with the estimator `none`, whose rows stand alone. */
  grouped: boolean;
  kind: GroupKind;
  /** How many members have a verdict. */
  decided: number;
  right: number;
  /** The seats of the members that have a reward. */
  scored: number[];
  meanReward: number;
  flat: boolean;
  /** For each member, the seat of an earlier one with the same completion. */
  sameAs: (number | undefined)[];
  agreedWrong: Agreement | undefined;
  /** As `LengthEffect` has it. Absent unless two rollouts of one verdict differ in length. */
  lengthEffects: Record<LengthUnit, number | undefined>;
  oldAdvantages: number[] | undefined;
}

export function inspect(group: RunGroup, oldAdvantages: number[] | undefined): Inspected {
  const { members } = group;
  const scored: number[] = [];
  const rewards: number[] = [];
  let [decided, right] = [0, 0];
  members.forEach(({ reward, correct }, seat) => {
    if (correct !== null) decided++;
    if (correct) right++;
    if (reward === null) return;
    scored.push(seat);
    rewards.push(reward);
  });
  const { mean, flat } = moments(rewards);
  return {
    group: group.group,
    task: group.task,
    step: group.step,
    members,
    whole: group.whole,
    rank: rankOf(`${group.group} ${group.task} ${group.step} ${members[0]?.id}`),
    grouped: members[0]?.advantage !== undefined,
    kind: decided < 2 ? "too_few" : right === decided ? "all_right" : right === 0 ? "all_wrong" : "mixed",
    decided,
    right,
    scored,
    meanReward: mean,
    flat,
    sameAs: repeats(members),
    agreedWrong: agreedWrong(members, decided, right),
    lengthEffects: { tokens: lengthEffect(members, "tokens"), characters: lengthEffect(members, "characters") },
    oldAdvantages,
  };
}

export function signOf(advantage: number): Sign {
  // A reward that equals its group's mean can leave a rounding error.
  return Math.abs(advantage) < 1e-9 ? "zero" : advantage > 0 ? "positive" : "negative";
}

function repeats(members: Member[]): (number | undefined)[] {
  const seats = new Map<string, number>();
  return members.map(({ facts: { digest, finishReason } }, seat) => {
    if (digest === undefined || finishReason === "abort") return undefined;
    const earlier = seats.get(digest);
    if (earlier === undefined) seats.set(digest, seat);
    return earlier;
  });
}

function lengthEffect(members: Member[], unit: LengthUnit): number | undefined {
  if (members[0]?.facts[unit] === undefined) return undefined;
  let [lengthSquares, rewardSquares, products] = [0, 0, 0];
  for (const verdict of VERDICTS) {
    let [count, meanLength, meanReward] = [0, 0, 0];
    for (const { correct, reward, facts } of members) {
      const length = facts[unit];
      if (correct !== verdict || reward === null || length === undefined) continue;
      const [lengthGap, rewardGap] = [length - meanLength, reward - meanReward];
      meanLength += lengthGap / ++count;
      meanReward += rewardGap / count;
      lengthSquares += lengthGap * (length - meanLength);
      rewardSquares += rewardGap * (reward - meanReward);
      products += lengthGap * (reward - meanReward);
    }
  }
  if (lengthSquares === 0) return undefined;
  return rewardSquares === 0 ? 0 : products / Math.sqrt(lengthSquares) / Math.sqrt(rewardSquares);
}

/** From 0 up to 1. */
function rankOf(identity: string): number {
  return mixedHash(identity) / 2 ** 32;
}
