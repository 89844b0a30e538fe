// Counts that remember a few of the groups behind them.

import { clip } from "../../util/errors.js";
import type { Member } from "../group.js";
import type { Figure, IdList, Pointer, Reason } from "../shape.js";
import type { Inspected } from "./inspect.js";

export interface Picked {
  group: Inspected;
  seat: number | undefined;
  rank: number;
}

/** Turns a sample's picks into pointers. The list is filled in once it is known which examples fit. */
export type Cite = (sample: Sample) => Pointer[];

const FIGURE_EXAMPLES = 8;
const MAX_IDS = 10_000;

/** Keeps the groups of lowest rank, so the order of the input does not matter. */
export class Sample {
  count = 0;
  readonly picks: Picked[] = [];
  /** Of the first that were counted. */
  readonly ids: string[] = [];
  readonly #size: number;
  readonly #isOfGroups: boolean;

  /** With `isOfGroups`, a seat only says which rollout to look at. */
  constructor(size = FIGURE_EXAMPLES, isOfGroups = false) {
    this.#isOfGroups = isOfGroups;
    this.#size = size;
  }

  get counts(): IdList["of"] {
    return this.#isOfGroups || this.picks[0]?.seat === undefined ? "groups" : "rollouts";
  }

  add(group: Inspected, seat?: number, rank = group.rank): void {
    if (this.count++ < MAX_IDS)
      this.ids.push(seat === undefined || this.#isOfGroups ? group.group : (group.members[seat] as Member).id);
    this.#offer(group, seat, rank);
  }

  merge(other: Sample): this {
    this.count += other.count;
    this.ids.push(...other.ids.slice(0, MAX_IDS - this.ids.length));
    for (const { group, seat, rank } of other.picks) this.#offer(group, seat, rank);
    return this;
  }

  figure(of: number, cite: Cite): Figure {
    return { count: this.count, of, examples: cite(this) };
  }

  #offer(group: Inspected, seat: number | undefined, rank: number): void {
    const { picks } = this;
    if (picks.length === this.#size && rank >= (picks[this.#size - 1] as Picked).rank) return;
    // A prompt that recurs must not fill the sample.
    const twin = picks.findIndex((pick) => isSamePrompt(pick.group, group));
    if (twin >= 0 && (picks[twin] as Picked).rank <= rank) return;
    if (twin >= 0) picks.splice(twin, 1);
    picks.splice(picks.findLastIndex((pick) => pick.rank <= rank) + 1, 0, { group, seat, rank });
    picks.length = Math.min(picks.length, this.#size);
  }
}

function isSamePrompt(a: Inspected, b: Inspected): boolean {
  if (a.group !== b.group || a.task !== b.task) return false;
  return a.members[0]?.facts.reference === b.members[0]?.facts.reference;
}

export function samples<Key extends string>(keys: readonly Key[]): Record<Key, Sample> {
  return recordOf(keys, () => new Sample());
}

/** Merges each of a record's tallies into the one of the same key. */
export function mergeEach<Key extends string, Tally extends { merge(other: Tally): unknown }>(
  own: Record<Key, Tally>,
  others: Record<Key, Tally>,
): void {
  for (const key in own) own[key].merge(others[key]);
}

export function recordOf<Key extends string, Value>(keys: readonly Key[], make: (key: Key) => Value) {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;
}

const MAX_REASONS = 50;
const SHOWN_REASONS = 5;
const OTHER_REASONS = "other reasons";

/** A sample that also counts by reason. */
export class Reasons {
  readonly all = new Sample();
  readonly #byText = new Map<string, Sample>();

  add(reason: string, group: Inspected, seat: number): void {
    this.all.add(group, seat);
    this.#sampleFor(clip(reason, 200)).add(group, seat);
  }

  merge(other: Reasons): this {
    this.all.merge(other.all);
    for (const [text, sample] of other.#byText) this.#sampleFor(text).merge(sample);
    return this;
  }

  commonest(cite: Cite): Reason[] {
    return [...this.#byText]
      .sort(([a, first], [b, second]) => second.count - first.count || (a < b ? -1 : 1))
      .slice(0, SHOWN_REASONS)
      .map(([text, sample]) => ({ text, count: sample.count, examples: cite(sample) }));
  }

  #sampleFor(text: string): Sample {
    const key = this.#byText.has(text) || this.#byText.size < MAX_REASONS ? text : OTHER_REASONS;
    const sample = this.#byText.get(key) ?? new Sample(2);
    this.#byText.set(key, sample);
    return sample;
  }
}
