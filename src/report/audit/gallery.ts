// Writes out the groups that figures point to, within a fixed size.

import { countedValue } from "../../model/term-result.js";
import type { Excerpt } from "../../records/excerpts.js";
import { MAX_EXCERPT, shortened, shortenedTurns } from "../../records/excerpts.js";
import { clip } from "../../util/errors.js";
import { answerOf, decidingScore, type Member, reasonOf } from "../group.js";
import { scriptJson } from "../html.js";
import type { Example, ExampleRollout, Pointer } from "../shape.js";
import type { Inspected } from "./inspect.js";
import type { Cite, Picked, Sample } from "./sample.js";

interface Detail {
  characters: number;
  rollouts: number;
}

/** From the most to the least. */
const DETAILS: Detail[] = [
  { characters: MAX_EXCERPT, rollouts: 16 },
  { characters: 1500, rollouts: 16 },
  { characters: 800, rollouts: 16 },
  { characters: 800, rollouts: 8 },
  { characters: 400, rollouts: 8 },
  { characters: 240, rollouts: 4 },
];

/** Of the groups that no figure points to, and that are there to be searched. */
const MAX_OTHER_ROLLOUTS = 4000;

interface Citation {
  sample: Sample;
  picks: readonly Picked[];
  priority: number;
  pointers: Pointer[];
}

interface Exhibit {
  group: Inspected;
  priority: number;
  /** The rollouts that something points to. */
  seats: Set<number>;
}

export class Gallery {
  readonly citations: Citation[] = [];
  readonly #others: Inspected[] = [];
  #otherRollouts = 0;
  #rankBelow = 1;

  /** Keeps the groups of lowest rank. */
  offer(group: Inspected): void {
    if (group.rank >= this.#rankBelow) return;
    this.#others.push(group);
    this.#otherRollouts += group.members.length;
    if (this.#otherRollouts > 1.5 * MAX_OTHER_ROLLOUTS) this.#trimOthers();
  }

  /** Examples of priority 0 are the last to be shortened. `most` bounds those of each figure. */
  citer(priority: number, most = Number.POSITIVE_INFINITY): Cite {
    return (sample) => {
      if (sample.count === 0) return [];
      const citation = { sample, picks: sample.picks.slice(0, most), priority, pointers: [] };
      this.citations.push(citation);
      return citation.pointers;
    };
  }

  /** Fills in every list of pointers that was handed out. */
  close(maxBytes: number): Example[] {
    const exhibits = this.#exhibits();
    const examples = fitted(exhibits, maxBytes);
    const indexes = new Map(exhibits.slice(0, examples.length).map(({ group }, index) => [group, index]));
    for (const [list, { picks, pointers }] of this.citations.entries()) {
      for (const { group, seat } of picks) {
        const example = indexes.get(group);
        if (example !== undefined) pointers.push(seat === undefined ? { example, list } : { example, seat, list });
      }
    }
    this.#trimOthers();
    let room = maxBytes - Buffer.byteLength(scriptJson(examples));
    for (const group of this.#others.filter((other) => !indexes.has(other))) {
      const example = exampleOf({ group, seats: new Set() }, DETAILS[0] as Detail);
      room -= Buffer.byteLength(scriptJson(example));
      if (room < 0) break;
      examples.push(example);
    }
    return examples;
  }

  #trimOthers(): void {
    this.#others.sort((a, b) => a.rank - b.rank);
    while (this.#otherRollouts > MAX_OTHER_ROLLOUTS) {
      const { members, rank } = this.#others.pop() as Inspected;
      this.#otherRollouts -= members.length;
      this.#rankBelow = rank;
    }
  }

  /** In order of need: every figure gets its first example before any of lower priority gets a second. */
  #exhibits(): Exhibit[] {
    const wanted = this.citations.flatMap(({ picks, priority }) =>
      picks.map((pick, place) => ({ pick, priority, order: place === 0 ? priority : priority * 4 + place / 100 })),
    );
    const exhibits = new Map<Inspected, Exhibit>();
    for (const { pick, priority } of wanted.sort((a, b) => a.order - b.order)) {
      const exhibit = exhibits.get(pick.group) ?? { group: pick.group, priority, seats: new Set() };
      if (pick.seat !== undefined) exhibit.seats.add(pick.seat);
      exhibits.set(pick.group, exhibit);
    }
    return [...exhibits.values()];
  }
}

/** Shortens them until they fit, and failing that, leaves out the last. */
function fitted(exhibits: Exhibit[], maxBytes: number): Example[] {
  const least = DETAILS.length - 1;
  for (let level = 0; ; level++) {
    const examples: Example[] = [];
    let bytes = 0;
    for (const exhibit of exhibits) {
      const detail = DETAILS[Math.min(exhibit.priority === 0 ? Math.floor(level / 2) : level, least)] as Detail;
      const example = exampleOf(exhibit, detail);
      bytes += Buffer.byteLength(scriptJson(example));
      if (bytes > maxBytes) break;
      examples.push(example);
    }
    if (examples.length === exhibits.length || level === 2 * least) return examples;
  }
}

function exampleOf({ group, seats }: Omit<Exhibit, "priority">, detail: Detail): Example {
  const { members } = group;
  const shown = new Set(seats);
  // One of each verdict, so that a mixed group looks mixed.
  const contrasting = [true, false].map((verdict) => members.findIndex(({ correct }) => correct === verdict));
  for (const seat of [...contrasting, ...members.slice(0, detail.rollouts).keys()]) {
    if (seat >= 0 && shown.size < detail.rollouts) shown.add(seat);
  }
  const { prompt, reference } = (members[0] as Member).texts();
  const text = (excerpt: Excerpt | undefined) => (excerpt === undefined ? null : shortened(excerpt, detail.characters));
  return {
    group: clip(group.group, 200),
    task: clipped(group.task, 100),
    step: group.step ?? null,
    size: members.length,
    prompt: text(prompt),
    reference: text(reference),
    rollouts: [...shown].sort((a, b) => a - b).map((seat) => rolloutOf(group, seat, detail.characters)),
  };
}

function rolloutOf(group: Inspected, seat: number, characters: number): ExampleRollout {
  const member = group.members[seat] as Member;
  const { tokens, old } = member.facts;
  const { completion, turns } = member.texts();
  const brief = Math.min(characters / 2, 500);
  return {
    seat,
    id: clip(member.id, 200),
    reward: member.reward,
    advantage: member.advantage ?? null,
    correct: member.correct,
    answer: clipped(answerOf(member), brief),
    reason: clipped(reasonOf(decidingScore(member)), brief),
    terms: Object.entries(member.scores).map(([name, score], index) => ({
      name: clip(name, 100),
      status: score.status,
      value: countedValue(score),
      reason: index === 0 ? null : clipped(reasonOf(score), brief),
    })),
    completion: completion === undefined ? null : shortened(completion, characters),
    turns: turns === undefined ? null : shortenedTurns(turns, characters),
    tokens: tokens ?? null,
    same_as: group.sameAs[seat] ?? null,
    old_reward: typeof old === "number" ? old : null,
    old_advantage: group.oldAdvantages?.[seat] ?? null,
  };
}

function clipped(text: string | undefined, length: number): string | null {
  return text === undefined ? null : clip(text, length);
}
