// A group's identity. Its text is part of the stored format.

import { mixedHash } from "../util/hash.js";
export interface GroupName {
  group: string;
  task: string | undefined;
  step: number | undefined;
}

/** A group's identity, which is also how its rows name it. */
export function groupKey({ group, task, step }: GroupName, run?: string): string {
  const key = `"group":${JSON.stringify(group)}`;
  if (task === undefined && step === undefined && run === undefined) return key;
  return `${key},${JSON.stringify({ task, step, run }).slice(1, -1)}`;
}

/** A record that is a group by itself must not fall in with an open group of the same name. */
export function wholeRecordKey(key: string, position: number): string {
  return `${key}\n${position}`;
}

/** The key as rows show it, without what `wholeRecordKey` added. */
export function nameOf(key: string): string {
  return key.split("\n", 1)[0] as string;
}

export function stepOf(key: string): string | undefined {
  return /,"step":(\d+)/.exec(key)?.[1];
}

/** An open group's later rollouts must find the earlier ones, and a retry its original. */
export function partitionOf(key: string, partitions: number): number {
  // A default group goes by its text alone, without what sets it apart from others of the same text.
  const name = nameOf(key).replace(/^("group":"[\da-f]{20})\+[\da-f]{20}/, "$1");
  return mixedHash(name) % partitions;
}
