import { firstWhere } from "../core/search.js";
import type { Absence } from "../pipeline/membership.js";
import type { Memory, Range, StoredRollout } from "./note.js";
import type { Left } from "./shelf.js";

/** What earlier processes had done with the stored records. */
export class Past {
  readonly absences: Absence[];
  readonly #done: Range[];
  readonly #scored = new Map<number, StoredRollout[]>();
  readonly #strikes = new Map<number, number>();

  constructor({ notes, archives }: Left) {
    this.#done = notes.flatMap(([, { done }]) => done).sort(([a], [b]) => a - b);
    for (const [, { scored, trying = [], closing }] of notes) {
      for (const [ticket, rollouts] of scored) if (!this.isDone(ticket)) this.#scored.set(ticket, rollouts);
      for (const [first, end] of trying) {
        for (let ticket = first; ticket < end; ticket++) this.#strikes.set(ticket, this.strikesOf(ticket) + 1);
      }
      if (closing) this.#strikes.clear();
    }
    this.absences = absencesIn([...archives.map(([, memory]) => memory), ...notes.map(([, { memory }]) => memory)]);
  }

  isDone(ticket: number): boolean {
    const [first = Number.POSITIVE_INFINITY] = this.#done[firstWhere(this.#done, ([, end]) => end > ticket)] ?? [];
    return first <= ticket;
  }

  scoresOf(ticket: number): StoredRollout[] | undefined {
    return this.#scored.get(ticket);
  }

  /** How many processes that took the record over died before they had scored it. */
  strikesOf(ticket: number): number {
    return this.#strikes.get(ticket) ?? 0;
  }
}

function absencesIn(memories: Memory[]): Absence[] {
  const byKey = new Map<string, Absence>();
  for (const [key, joined, closesAt] of memories.flatMap(({ absences }) => absences)) {
    const known = byKey.get(key);
    if (joined !== undefined) byKey.set(key, [key, joined, closesAt ?? Number.POSITIVE_INFINITY]);
    else if (known !== undefined && ++known[1] >= known[2]) byKey.delete(key);
  }
  return [...byKey.values()];
}
