import type { StoredRollout } from "../../model/scored.js";
import type { MembershipChange } from "../../pipeline/membership-changes.js";
import { firstWhere } from "../../util/lists.js";
import type { Range } from "./checkpoint.js";
import type { Recovered } from "./journal-store.js";

/** What earlier processes had done with the stored records. */
export class History {
  readonly changes: MembershipChange[];
  readonly #done: Range[];
  readonly #scored = new Map<number, StoredRollout[]>();
  readonly #strikes = new Map<number, number>();

  constructor(recovered: Recovered, configHash: string) {
    const { checkpoints, archives } = recovered;
    this.#done = checkpoints.flatMap(([, { done }]) => done).sort(([a], [b]) => a - b);
    for (const [, { scored, trying = [], closing, config_hash }] of checkpoints) {
      if (config_hash !== configHash) continue;
      for (const [offset, rollouts] of scored) if (!this.isDone(offset)) this.#scored.set(offset, rollouts);
      for (const [first, end] of trying) {
        for (let offset = first; offset < end; offset++) this.#strikes.set(offset, this.strikesOf(offset) + 1);
      }
      if (closing) this.#strikes.clear();
    }
    const through = archivedThrough(recovered);
    const holders = [...archives, ...checkpoints.filter(([id]) => id > through)];
    this.changes = holders.flatMap(([, { memory }]) => memory.memos).sort(([a], [b]) => a - b);
  }

  isDone(offset: number): boolean {
    const [first = Number.POSITIVE_INFINITY] = this.#done[firstWhere(this.#done, ([, end]) => end > offset)] ?? [];
    return first <= offset;
  }

  scoresOf(offset: number): StoredRollout[] | undefined {
    return this.#scored.get(offset);
  }

  /** How many processes that took the record over were lost before they had scored it. */
  strikesOf(offset: number): number {
    return this.#strikes.get(offset) ?? 0;
  }
}

export function archivedThrough({ archives }: Recovered): number {
  return archives.reduce((most, [, { through }]) => Math.max(most, through), 0);
}
