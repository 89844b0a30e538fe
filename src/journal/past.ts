import { firstWhere } from "../core/search.js";
import type { Memo } from "../pipeline/memos.js";
import type { Range, StoredRollout } from "./note.js";
import type { Left } from "./shelf.js";

/** What earlier processes had done with the stored records. */
export class Past {
  readonly memos: Memo[];
  readonly #done: Range[];
  readonly #scored = new Map<number, StoredRollout[]>();
  readonly #strikes = new Map<number, number>();

  constructor(left: Left, configHash: string) {
    const { notes, archives } = left;
    this.#done = notes.flatMap(([, { done }]) => done).sort(([a], [b]) => a - b);
    for (const [, { scored, trying = [], closing, config_hash }] of notes) {
      if (config_hash !== configHash) continue;
      for (const [ticket, rollouts] of scored) if (!this.isDone(ticket)) this.#scored.set(ticket, rollouts);
      for (const [first, end] of trying) {
        for (let ticket = first; ticket < end; ticket++) this.#strikes.set(ticket, this.strikesOf(ticket) + 1);
      }
      if (closing) this.#strikes.clear();
    }
    const through = archivedThrough(left);
    const holders = [...archives, ...notes.filter(([id]) => id > through)];
    this.memos = holders.flatMap(([, { memory }]) => memory.memos).sort(([a], [b]) => a - b);
  }

  isDone(ticket: number): boolean {
    const [first = Number.POSITIVE_INFINITY] = this.#done[firstWhere(this.#done, ([, end]) => end > ticket)] ?? [];
    return first <= ticket;
  }

  scoresOf(ticket: number): StoredRollout[] | undefined {
    return this.#scored.get(ticket);
  }

  /** How many processes that took the record over were lost before they had scored it. */
  strikesOf(ticket: number): number {
    return this.#strikes.get(ticket) ?? 0;
  }
}

export function archivedThrough({ archives }: Left): number {
  return archives.reduce((most, [, { through }]) => Math.max(most, through), 0);
}
