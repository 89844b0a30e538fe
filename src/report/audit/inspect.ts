// What can be told from one group alone.

import { moments } from "../../advantages/statistics.js";
import { hashText } from "../../util/hash.js";
import { groupBy } from "../../util/lists.js";
import type { Member, RunGroup } from "../group.js";
import type { GroupKind, LengthUnit, Sign } from "../shape.js";
import type { Agreement } from "./agreement.js";
import { agreedWrong } from "./agreement.js";
import { WithinGroups } from "./moments.js";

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
  const known = members.filter(({ reward, facts }) => reward !== null && facts[unit] !== undefined);
  if (known.length < 2) return undefined;
  const within = new WithinGroups(2);
  for (const alike of groupBy(known, ({ correct }) => correct).values()) {
    within.add([alike.map(({ facts }) => facts[unit] as number), alike.map(({ reward }) => reward as number)]);
  }
  if (within.at(0, 0) === 0) return undefined;
  return within.at(1, 1) === 0 ? 0 : within.at(0, 1) / Math.sqrt(within.at(0, 0)) / Math.sqrt(within.at(1, 1));
}

/** From 0 up to 1. */
function rankOf(identity: string): number {
  return Number.parseInt(hashText(identity).slice(0, 12), 16) / 2 ** 48;
}
