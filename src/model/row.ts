// Rows and groups as JSON. Workers have written all of a row but what only its group can tell.

import { hashText } from "../util/hash.js";
import { JsonWriter, type Literal, literal } from "../util/json-writer.js";
import { CLOSINGS } from "./closing.js";
import type { FinishedGroup, Results, Standing } from "./group.js";
import { nameOf } from "./group-key.js";
import { samplingsIn } from "./idempotency.js";
import type { ScoredRollout } from "./scored.js";
import { verdictOf } from "./term-result.js";

const ADVANTAGE = literal(`,"advantage":`);

/** A group's rows in input order, each followed by `separator`. */
export function writeRows(out: JsonWriter, group: FinishedGroup, separator: string): void {
  for (let index = 0; index < group.members.length; index++) {
    writeRow(out, group.members[index] as ScoredRollout, group, index);
    out.char(separator);
  }
}

/** The row of the member at `index` of a group, or without a group, a row that has only its reward. */
export function writeRow(out: JsonWriter, rollout: ScoredRollout, group: Standing = UNGROUPED, index = 0): void {
  writeUpToScores(out, rollout, group, index);
  rollout.writeTail(out);
}

/** The same rows with their texts, as lines. `stamp` is their last field, and closes each. */
export function writeRecordedRows(out: JsonWriter, group: Results, stamp: Literal): void {
  for (const [index, rollout] of group.members.entries()) {
    writeUpToScores(out, rollout, group, index);
    rollout.writeTailWithTexts(out);
    out.length--;
    if (group.isAlone) out.json(`,"group_size":1`);
    out.literal(stamp);
  }
}

function writeUpToScores(out: JsonWriter, rollout: ScoredRollout, group: Standing, index: number): void {
  const place = group.places?.[index];
  if (place === undefined) rollout.writeHead(out);
  else {
    const { trajectory, turn, last, final } = place;
    rollout.writeHeadWith(out, final);
    out.json(`,${JSON.stringify({ trajectory, turn, last }).slice(1, -1)}`);
  }
  if (group.advantages !== undefined) {
    out.literal(ADVANTAGE);
    out.number(group.advantages[index] as number);
  }
  out.literal(standing(group, verdictOf((place?.final ?? rollout).terms[0])));
}

export const UNGROUPED: Standing = { members: [], advantages: undefined, closedBy: "size", flat: true, late: false };
const standings = new Map<number, Literal>();

/** The fields between a row's advantage and its scores. A run has only a few combinations of them. */
function standing({ members, finals, advantages, closedBy, flat, late }: Standing, correct: boolean | null): Literal {
  const size = (finals ?? members).length;
  const kind = CLOSINGS.indexOf(closedBy) * 4 + (flat ? 2 : 0) + (late ? 1 : 0);
  const key = (advantages === undefined ? 0 : size * 32 + kind) * 3 + (correct === null ? 2 : Number(correct));
  let bytes = standings.get(key);
  if (bytes === undefined) {
    const ofGroup = advantages && { group_size: size, closed_by: closedBy, flat, late: late || undefined };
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
  const ids = members.map((member) => member.idText());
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
