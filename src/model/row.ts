// Rows as JSON. Workers write all that they can know; the main thread only fills in the gap.

import { hashText } from "../util/hash.js";
import { bytesOf, JsonWriter, type Literal, literal } from "../util/json-writer.js";
import type { FinishedGroup } from "./group.js";
import { nameOf } from "./group-key.js";
import { samplingsIn } from "./idempotency.js";
import { CLOSINGS, type Score } from "./rollout.js";
import { type ScoredRollout, verdictOf } from "./scored.js";

const ID = literal(`{"id":`);
const REWARD = literal(`,"reward":`);
const ADVANTAGE = literal(`,"advantage":`);
const NEGATIVE_ADVANTAGE = literal(`,"advantage":-`);
const VALUE = literal(`{"status":"scored","value":`);
const CORRECT = literal(`,"correct":true`);
const INCORRECT = literal(`,"correct":false`);
const ANSWER = literal(`,"answer":`);
const EXPLANATION = literal(`,"explanation":`);

/** What precedes each term's score in a row. */
export function scoreLabels(names: readonly string[]): Literal[] {
  return names.map((name, index) => literal(`${index === 0 ? `,"scores":{` : ","}${JSON.stringify(name)}:`));
}

/** A row is its name, its reward, the gap, its scores, the input fields that are kept, and a brace. */
export function writeName(out: JsonWriter, id: string, key: string): void {
  out.literal(ID);
  out.string(id);
  out.char(",");
  out.repeated(key);
}

export function writeReward(out: JsonWriter, reward: number | null): void {
  out.literal(REWARD);
  out.number(reward);
}

export function writeScores(out: JsonWriter, labels: readonly Literal[], scores: readonly Score[]): void {
  for (let index = 0; index < labels.length; index++) {
    out.literal(labels[index] as Literal);
    writeScore(out, scores[index] as Score);
  }
  out.char("}");
}

function writeScore(out: JsonWriter, score: Score): void {
  if (score.status !== "scored" || score.correct === null || score.metrics !== undefined || score.trace !== undefined) {
    out.json(JSON.stringify(score));
    return;
  }
  out.literal(VALUE);
  out.number(score.value);
  if (score.correct !== undefined) out.literal(score.correct ? CORRECT : INCORRECT);
  if (score.answer !== undefined) {
    out.literal(ANSWER);
    out.string(score.answer);
  }
  if (score.explanation !== undefined) {
    out.literal(EXPLANATION);
    out.string(score.explanation);
  }
  out.char("}");
}

/** A group's rows in input order, each followed by `separator`. */
export function writeRows(out: JsonWriter, group: FinishedGroup, separator: string): void {
  for (let index = 0; index < group.members.length; index++) {
    writeRow(out, group.members[index] as ScoredRollout, group, index);
    out.char(separator);
  }
}

/** The row of the member at `index` of a group, or without a group, a row that has only its reward. */
export function writeRow(out: JsonWriter, rollout: ScoredRollout, group: Standing = UNGROUPED, index = 0): void {
  const { bytes, start, gap, end, terms } = rollout;
  out.raw(bytes, start, gap);
  if (group.advantages !== undefined) {
    const advantage = group.advantages[index] as number;
    // The sign goes apart: V8 remembers numbers' texts, but a number and its negative evict each other.
    out.literal(advantage < 0 ? NEGATIVE_ADVANTAGE : ADVANTAGE);
    out.repeated(`${Math.abs(advantage)}`);
  }
  out.literal(standing(group, verdictOf(terms[0])));
  out.raw(bytes, gap, end);
}

type Standing = Pick<FinishedGroup, "members" | "advantages" | "closedBy" | "flat" | "late">;
const UNGROUPED: Standing = { members: [], advantages: undefined, closedBy: "size", flat: true, late: false };
const standings = new Map<number, Literal>();

/** The fields between a row's advantage and its scores. A run has only a few combinations of them. */
function standing({ members, advantages, closedBy, flat, late }: Standing, correct: boolean | null): Literal {
  const kind = CLOSINGS.indexOf(closedBy) * 4 + (flat ? 2 : 0) + (late ? 1 : 0);
  const key =
    (advantages === undefined ? 0 : members.length * 32 + kind) * 3 + (correct === null ? 2 : Number(correct));
  let bytes = standings.get(key);
  if (bytes === undefined) {
    const ofGroup = advantages && { group_size: members.length, closed_by: closedBy, flat, late: late || undefined };
    bytes = literal(`,${JSON.stringify({ correct, ...ofGroup }).slice(1, -1)}`);
    if (standings.size > 1000) standings.clear();
    standings.set(key, bytes);
  }
  return bytes;
}

/** One record for a group. Its id comes from its identity and its members' ids, so it is the same on every delivery. */
export function writeGroup(out: JsonWriter, group: FinishedGroup, configHash: string): void {
  const { closedBy, flat, late, mean, std, members } = group;
  const key = nameOf(group.key);
  const ids = members.map(({ bytes, start, gap }) => bytesOf(bytes, start, gap).toString().split(`,"group":`)[0]);
  const summary = { closed_by: closedBy, flat, late: late || undefined, mean, std, config_hash: configHash };
  const id = hashText(key + ids.sort().join() + samplingsIn(group.idempotencyKeys));
  out.json(`{"id":"${id}",${key},${JSON.stringify(summary).slice(1, -1)},"rollouts":[`);
  writeRows(out, group, ",");
  out.length--;
  out.json("]}");
}

export function groupRecords(groups: readonly FinishedGroup[], configHash: string): Buffer[] {
  const out = new JsonWriter();
  return groups.map((group) => {
    writeGroup(out, group, configHash);
    return out.take();
  });
}

export function groupText(group: FinishedGroup, configHash: string): string {
  return groupRecords([group], configHash).join();
}

/** The scores that a worker wrote into a row. */
export function scoresOf({ bytes, start, end }: ScoredRollout): Record<string, Score> {
  return JSON.parse(bytesOf(bytes, start, end).toString()).scores;
}
